// The games' cover pictures, each 240 × 150.

import { svg } from "./dom";

function cover(ground: string, ...shapes: SVGElement[]): SVGElement {
  return svg(
    "svg",
    { class: "cover", viewBox: "0 0 240 150", preserveAspectRatio: "xMidYMid slice", "aria-hidden": "true" },
    svg("rect", { width: 240, height: 150, fill: ground }),
    ...shapes,
  );
}

function stroke(d: string, colour: string, width: number, opacity = 1): SVGElement {
  return svg("path", {
    d,
    fill: "none",
    stroke: colour,
    "stroke-width": width,
    "stroke-linecap": "round",
    opacity,
  });
}

function disc(cx: number, cy: number, r: number, fill: string, opacity = 1): SVGElement {
  return svg("circle", { cx, cy, r, fill, opacity });
}

function ring(cx: number, cy: number, r: number, colour: string, width: number): SVGElement {
  return svg("circle", { cx, cy, r, fill: "none", stroke: colour, "stroke-width": width });
}

function lattice(step: number, colour: string): SVGElement {
  let d = "";
  for (let at = 0; at <= 240; at += step) d += `M${at} 0v150M0 ${at + (75 % step)}h240`;
  return stroke(d, colour, 1);
}

export function dronesArt(): SVGElement {
  const drone = (x: number, y: number, degrees: number, colour: string) =>
    svg(
      "g",
      { transform: `translate(${x} ${y}) rotate(${degrees})` },
      stroke("M-22 0h-46", colour, 7, 0.16),
      stroke("M-10-10 10 10M-10 10 10-10", "#d7e3ee", 2.5),
      ...[-11, 11].flatMap((dx) => [-11, 11].map((dy) => ring(dx, dy, 6.5, colour, 2))),
      svg("path", { d: "M11 0-7 6.5v-13z", fill: colour }),
    );
  return cover(
    "#10262c",
    lattice(30, "#18373f"),
    svg("rect", { x: 22, y: 18, width: 52, height: 26, rx: 3, fill: "#27505a" }),
    svg("rect", { x: 150, y: 112, width: 34, height: 44, rx: 3, fill: "#27505a" }),
    disc(178, 50, 30, "#ff7a6b", 0.14),
    stroke("M104 84l9-4M126 74l9-4M146 65l7-3", "#ffe08a", 3),
    drone(74, 98, -25, "#52d6c5"),
    drone(178, 50, 115, "#ff7a6b"),
  );
}

export function cubesArt(): SVGElement {
  const cube = (x: number, y: number, size: number, colour: string) =>
    svg(
      "g",
      { transform: `translate(${x} ${y}) scale(${size / 10})` },
      svg("path", { d: "M0-10 9-5v10L0 10-9 5V-5z", fill: colour }),
      svg("path", { d: "M0 0v10L-9 5V-5z", fill: "#000", opacity: 0.2 }),
      svg("path", { d: "M0 0v10l9-5V-5z", fill: "#000", opacity: 0.4 }),
    );
  const resting = [24, 72, 120, 168, 216].flatMap((x) => [cube(x, 132, 9, "#c9d2dc"), cube(x + 24, 112, 8, "#c9d2dc")]);
  const flying = [cube(52, 56, 9, "#ff7a6b"), cube(182, 36, 8, "#ff7a6b"), cube(196, 74, 10, "#ff7a6b")];
  return cover("#1b2430", ...resting, ...flying, cube(118, 66, 36, "#ff7a6b"));
}

export function fruitArt(): SVGElement {
  const fruit = (x: number, y: number, r: number, colour: string) =>
    svg(
      "g",
      { transform: `translate(${x} ${y}) scale(${r / 10})` },
      disc(0, 0, 10, colour),
      disc(-3.8, -4.5, 2.4, "#fff", 0.3),
      disc(-3, 0.5, 0.9, "#2a1620"),
      disc(3, 0.5, 0.9, "#2a1620"),
      stroke("M-1.6 3q1.6 1.8 3.2 0", "#2a1620", 0.7),
      svg("path", { d: "M0-9.5q1-4 5-3q-1 4-5 3", fill: "#3f9b56" }),
    );
  return cover(
    "#2c1a2e",
    stroke("M128 50v44", "#fff", 1.5, 0.15),
    fruit(58, 110, 42, "#6ccb6f"),
    fruit(121, 130, 22, "#ff9d45"),
    fruit(174, 118, 32, "#ff6b78"),
    fruit(220, 135, 16, "#b487f5"),
    fruit(212, 86, 17, "#ffd95c"),
    fruit(128, 34, 16, "#ff9d45"),
  );
}

export function tictactoeArt(): SVGElement {
  const cross = (x: number, y: number) => stroke(`M${x - 10} ${y - 10}l20 20m0-20-20 20`, "#ffc24b", 6);
  return cover(
    "#171f38",
    stroke("M100 18v114M140 18v114M63 55h114M63 95h114", "#34416b", 3),
    cross(80, 35),
    cross(120, 75),
    cross(160, 115),
    ring(160, 35, 11, "#52d6c5", 5.5),
    ring(80, 75, 11, "#52d6c5", 5.5),
  );
}

/** Each pair of digits is a stone's column and row. */
function stones(colour: string, places: string): SVGElement[] {
  return places.split(" ").flatMap(([column, row]) => {
    const [x, y] = [Number(column) * 24, 3 + Number(row) * 24];
    return [disc(x + 1, y + 2, 11, "#000", 0.25), disc(x, y, 11, colour)];
  });
}

export function gomokuArt(): SVGElement {
  return cover(
    "#c99a57",
    lattice(24, "#86612e"),
    ...stones("#16191e", "35 44 53 62 71 64"),
    ...stones("#f4f1ea", "43 52 54 63 32"),
  );
}

export function goArt(): SVGElement {
  return cover(
    "#dfb877",
    lattice(24, "#96733c"),
    disc(72, 75, 2.5, "#5d431b"),
    ...stones("#16191e", "22 31 42 43 44 35 24 75 85"),
    ...stones("#f4f1ea", "41 51 52 53 54 45 64 72 83"),
  );
}

/** A wooden piece. Its character is drawn in strokes, so that the lobby needs no Chinese font. */
function piece(x: number, y: number, ink: string, character: string | null): SVGElement {
  return svg(
    "g",
    { transform: `translate(${x} ${y})` },
    disc(1, 3, 25, "#000", 0.3),
    disc(0, 0, 25, character ? "#f8e7c0" : "#2f7d57"),
    ring(0, 0, 20.5, ink, 1.3),
    character !== null && stroke(character, ink, 2.2),
  );
}

const CHARIOT = "M-10-10h20M-8-5h16v10h-16zM-8 0h16M-12 10h24M0-14v29";
const SOLDIER = "M7-13-6-10V4M-6-5H9M4-5V4M-13 4h26M-4 8l-6 5M4 8l6 5";
const ADVISOR = "M-12-2h24M0-12v23M-8 11H8";

export function xiangqiArt(): SVGElement {
  return cover(
    "#e2bc7e",
    stroke("M0 45h240M0 105h240M60 0v45M120 0v45M180 0v45M60 105v45M120 105v45M180 105v45", "#7a5826", 1.5),
    stroke("M18 75q8-7 16 0t16 0t16 0M174 75q8-7 16 0t16 0t16 0", "#7a5826", 1.5, 0.5),
    piece(120, 45, "#1b1d21", CHARIOT),
    piece(60, 105, "#c01d14", SOLDIER),
    piece(180, 105, "#c01d14", SOLDIER),
  );
}

export function banqiArt(): SVGElement {
  const hidden = (x: number, y: number) => piece(x, y, "#7fc4a0", null);
  return cover(
    "#b98a4e",
    lattice(60, "#6d4d1f"),
    ...[30, 150, 210].map((x) => hidden(x, 45)),
    ...[30, 90, 210].map((x) => hidden(x, 105)),
    piece(90, 45, "#c01d14", SOLDIER),
    piece(150, 105, "#1b1d21", ADVISOR),
  );
}

export function aeroplaneArt(): SVGElement {
  const colours = ["#dc3a30", "#eeb211", "#2a78d8", "#2a9d55"];
  const track = Array.from({ length: 8 }, (_, at) => [
    svg("rect", { x: at * 30, y: 96, width: 29, height: 34, fill: colours[at % 4] ?? "" }),
    disc(at * 30 + 14.5, 113, 10, "#fffdf6"),
  ]);
  const plane = "M0-18q3 2 3 11l14 9v4L3 2v9l5 4v3l-8-2-8 2v-3l5-4V2l-14 4V2l14-9q0-9 3-11";
  return cover(
    "#cfe6f5",
    ...track.flat(),
    stroke("M15 104Q30 56 76 52", "#dc3a30", 3, 0.4),
    disc(100, 52, 25, "#dc3a30"),
    svg("path", { d: plane, fill: "#fff", transform: "translate(100 52) rotate(80)" }),
    svg("rect", { x: 160, y: 30, width: 44, height: 44, rx: 9, fill: "#fffdf6" }),
    ...[172, 192].flatMap((x) => [41, 52, 63].map((y) => disc(x, y, 4, "#20242c"))),
  );
}

export function checkersArt(): SVGElement {
  const colours = new Map(Object.entries({ r: "#d8322a", b: "#2569d6", g: "#23994d" }));
  const rows = ["..b.b....", "r...bb.g.", "rr.r...gg", "r.r..g.g.", "..r...g.."];
  const holes = rows.flatMap((letters, row) =>
    [...letters].flatMap((letter, column) => {
      const [x, y, colour] = [column * 30 + (row % 2) * 15, 23 + row * 26, colours.get(letter)];
      return colour
        ? [disc(x, y, 12, colour), disc(x - 4, y - 4, 3, "#fff", 0.55)]
        : [disc(x, y, 4, "#6d4d1f")];
    }),
  );
  return cover("#e6c790", ...holes);
}

/** A mahjong tile, with its picture centred on the origin. */
function tile(x: number, y: number, degrees: number, ...picture: SVGElement[]): SVGElement {
  const slab = (top: number, fill: string) =>
    svg("rect", { x: -24, y: top, width: 48, height: 64, rx: 6, fill });
  const transform = `translate(${x} ${y}) rotate(${degrees})`;
  return svg("g", { transform }, slab(-26, "#d9922e"), slab(-32, "#fbf8ee"), ...picture);
}

export function riichiArt(): SVGElement {
  const pips = (colour: string, ...places: number[]) =>
    places.map((at) => ring(at * 12, at * 18, 5, colour, 4));
  return cover(
    "#17513f",
    tile(61, 62, 0, ...pips("#1f4690", -0.7, 0.7)),
    tile(111, 62, 0, ...pips("#1f4690", -1, 1), ...pips("#cc2420", 0)),
    tile(171, 73, -90, ring(0, 0, 14, "#1f4690", 6), disc(0, 0, 7, "#cc2420")),
    stroke("M70 122h100", "#fbf8ee", 9),
    disc(120, 122, 3, "#cc2420"),
  );
}

export function taiwaneseArt(): SVGElement {
  const petals = [0, 72, 144, 216, 288].map((degrees) =>
    svg("circle", { cy: -8, r: 6, fill: "#cf5596", transform: `translate(0 -8) rotate(${degrees})` }),
  );
  return cover(
    "#5a1f22",
    tile(64, 78, -12, stroke("M0-22v16M-10 6v16M10 6v16", "#13703f", 6)),
    tile(176, 78, 12, stroke("M0 4v19l10-8", "#13703f", 3), ...petals, disc(0, -8, 4, "#ffd95c")),
    tile(120, 70, 0, stroke("M0-22v44M-14-10h28l-2 15h-24z", "#cc2420", 4.5)),
  );
}

export function genericArt(): SVGElement {
  return cover(
    "#182029",
    lattice(30, "#222d39"),
    stroke("M60 105l60-60 60 30", "#4b5d70", 2),
    disc(60, 105, 9, "#52d6c5"),
    disc(120, 45, 9, "#ffc24b"),
    disc(180, 75, 9, "#ff7a6b"),
  );
}
