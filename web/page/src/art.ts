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

export function gomokuArt(): SVGElement {
  const stones = (colour: string, points: [number, number][]) =>
    points.flatMap(([column, row]) => {
      const [x, y] = [120 + column * 24, 75 + row * 24];
      return [disc(x + 1, y + 2, 11, "#000", 0.25), disc(x, y, 11, colour)];
    });
  return cover(
    "#c99a57",
    lattice(24, "#86612e"),
    ...stones("#16191e", [
      [-2, 2],
      [-1, 1],
      [0, 0],
      [1, -1],
      [2, -2],
      [1, 1],
    ]),
    ...stones("#f4f1ea", [
      [-1, 0],
      [0, -1],
      [0, 1],
      [1, 0],
      [-2, -1],
    ]),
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
