// Aeroplane chess on the board view, with its die.

import "./aeroplane.css";

import { h, svg } from "../../dom";
import { capital, count } from "../../words";
import { lettering } from "../board/paint";
import { boardView } from "../board/table";
import type { Mark, TurnView } from "../board/types";
import { type Cell, field, PAINTS, placeName, PLANE } from "./field";

interface Flight {
  readonly colour: string;
  readonly plane: number;
  readonly path: readonly Cell[];
  readonly hits: readonly unknown[];
}

interface AeroplaneView extends TurnView {
  readonly planes: Readonly<Record<string, readonly { readonly step: number | null; readonly cell: Cell }[]>>;
  readonly die: number | null;
  readonly last_roll: { readonly colour: string; readonly pips: number } | null;
  readonly flights: Readonly<Record<string, Flight>>;
  readonly last_flight: Flight | null;
  readonly grounded: readonly unknown[];
}

const FINISH_STEP = 56;
/** For each face, its pips on a grid of three by three. */
const FACES = ["", "4", "26", "246", "0268", "02468", "023568"];

function pieces({ planes }: AeroplaneView): Map<string, string> {
  const stacks = new Map<string, string>();
  for (const [colour, fleet] of Object.entries(planes)) {
    for (const [index, { cell }] of fleet.entries()) {
      const below = stacks.get(placeName(cell));
      stacks.set(placeName(cell), below ? `${below} and ${index + 1}` : `${colour} plane ${index + 1}`);
    }
  }
  return stacks;
}

function badge(text: string, y: number): SVGElement {
  const width = 0.18 + 0.22 * text.length;
  return svg(
    "g",
    { transform: `translate(.3 ${y})` },
    svg("rect", { x: -width / 2, y: -0.2, width, height: 0.4, rx: 0.2, fill: "#20242c" }),
    lettering(text, { x: 0, y: 0 }, 0.33, { fill: "#fff", "font-weight": 700 }),
  );
}

function counter(piece: string): SVGElement {
  const fill = PAINTS.get(piece.split(" ")[0] ?? "") ?? "";
  const numbers = piece.match(/\d/g) ?? [];
  const chip = (cy: number) => svg("circle", { cy, r: 0.43, fill, stroke: "#20242c", "stroke-width": 0.04 });
  return svg(
    "g",
    {},
    numbers.length > 1 && chip(0.13),
    chip(0),
    svg("circle", { r: 0.38, fill: "none", stroke: "#fff", "stroke-width": 0.05 }),
    svg("path", { d: PLANE, fill: "#fff", transform: "rotate(-45) scale(.88)" }),
    numbers.length > 0 && badge(numbers.length > 1 ? `×${numbers.length}` : numbers.join(), 0.3),
  );
}

/** Where each of the viewer's planes would land. */
function landings({ flights, legal }: AeroplaneView): Mark[] {
  return legal.flatMap((move) => {
    const flight = flights[move];
    const end = flight?.path.at(-1);
    if (!flight || !end) return [];
    const pen = { fill: "none", stroke: "#20242c", "stroke-width": 0.07, "stroke-dasharray": ".15 .11" };
    const shape = svg("g", {}, svg("circle", { r: 0.42, ...pen }), badge(String(flight.plane), -0.3));
    return [{ point: placeName(end), meaning: `plane ${flight.plane} would land here`, shape }];
  });
}

function news({ last_roll, last_flight, last_move, die, grounded }: AeroplaneView): string {
  if (!last_roll) return "The die has not been rolled";
  const rolled = `${capital(last_roll.colour)} rolled ${last_roll.pips}`;
  if (grounded.length > 0) return `${rolled} a third time: ${count(grounded.length, "plane")} sent back`;
  if (last_flight?.hits.length) return `${rolled}, and sent ${count(last_flight.hits.length, "plane")} back`;
  return die === null && last_move?.startsWith("roll") ? `${rolled}: no move` : rolled;
}

function dieFace({ last_roll, last_move }: AeroplaneView, moved: boolean): SVGElement {
  const pips = [...(FACES[last_roll?.pips ?? 0] ?? "")].map(Number);
  const rolling = moved && !!last_move?.startsWith("roll");
  const stroke = PAINTS.get(last_roll?.colour ?? "") ?? "#93a3b3";
  // On Chinese dice the one and the four are red.
  const fill = pips.length === 1 || pips.length === 4 ? "#d1241a" : "#20242c";
  const r = pips.length === 1 ? 2 : 1.05;
  return svg(
    "svg",
    { class: `die ${rolling ? "rolling" : ""}`, viewBox: "-6 -6 12 12", "aria-hidden": "true" },
    svg("rect", { x: -5.5, y: -5.5, width: 11, height: 11, rx: 2.4, fill: "#fffdf6", stroke }),
    ...pips.map((at) =>
      svg("circle", { cx: ((at % 3) - 1) * 2.7, cy: (Math.floor(at / 3) - 1) * 2.7, r, fill }),
    ),
  );
}

export const mount = boardView<AeroplaneView>({
  layout: (_, near) => field(near ?? "red"),
  turnsRound: true,
  pieces,
  draw: counter,
  emblem: (side) => side,
  path: (move, { flights }) => flights[move]?.path.slice(0, 1).map(placeName) ?? [],
  label: capital,
  // Planes stand far apart, and each has a button too.
  tapsOnce: () => true,
  trail: ({ last_flight }) => last_flight?.path.map(placeName) ?? [],
  marks: landings,
  note({ planes }, side) {
    const fleet = planes[side] ?? [];
    return `${fleet.filter(({ step }) => step === FINISH_STEP).length} of ${fleet.length} home`;
  },
  panel: (view, moved) => [dieFace(view, moved), h("p", {}, news(view))],
});
