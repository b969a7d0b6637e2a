// Chinese checkers on the board view.

import { svg } from "../../dom";
import { gridPieces, gridPoints, type GridView, pointsIn } from "../board/grid";
import { INK, lettering, lines } from "../board/paint";
import { boardView } from "../board/table";
import type { Point } from "../board/types";

interface CheckersView extends GridView {
  readonly path: readonly string[];
  readonly distances: Readonly<Record<string, number>>;
  readonly round: number;
  readonly moves_each: number;
}

/** Clockwise from the bottom corner. */
const PAINTS = new Map([
  ["red", "#d8322a"],
  ["yellow", "#f0bd13"],
  ["green", "#23994d"],
  ["blue", "#2569d6"],
  ["purple", "#8a45c4"],
  ["orange", "#f0771c"],
]);
const COLOURS = [...PAINTS.keys()];
const LETTERS = Object.fromEntries(COLOURS.map((colour) => [colour.charAt(0), colour]));
/** The view's rows as a grid, most of whose places are not holes. */
const CELLS = gridPoints(25, 17);
const ROW = Math.sqrt(3) / 2;
const MARGIN = 0.9;
/** The round limit is shown for this many rounds before it. */
const LIMIT_WARNING = 30;

/** Turns a place clockwise about the centre. */
function turned(x: number, y: number, sixths: number): { x: number; y: number } {
  const [cos, sin] = [Math.cos((sixths * Math.PI) / 3), Math.sin((sixths * Math.PI) / 3)];
  return { x: x * cos - y * sin, y: x * sin + y * cos };
}

function polygon(corners: { x: number; y: number }[], look: Record<string, string | number>): SVGElement {
  const points = corners.map(({ x, y }) => `${x},${y}`).join(" ");
  return svg("polygon", { points, "stroke-linejoin": "round", ...look });
}

function backdrop(holes: readonly Point[], sixths: number): SVGElement {
  const wood = { fill: "#e6c790", stroke: "#e6c790", "stroke-width": 2 * MARGIN };
  const corners = [...PAINTS.values()].map((paint, corner) =>
    polygon(
      [turned(0, 8 * ROW, corner + sixths), ...[-1.5, 1.5].map((x) => turned(x, 5 * ROW, corner + sixths))],
      { fill: paint, stroke: paint, "stroke-width": 0.86, opacity: 0.38 },
    ),
  );
  const links = holes.flatMap((from, index) =>
    holes
      .slice(index + 1)
      .filter((to) => Math.hypot(to.x - from.x, to.y - from.y) < 1.1)
      .map((to) => `M${from.x} ${from.y}L${to.x} ${to.y}`),
  );
  return svg(
    "g",
    {},
    polygon(
      COLOURS.map((_, corner) => turned(0, 8 * ROW, corner)),
      wood,
    ),
    ...corners,
    lines(links.join(""), 0.03, "#4d351466"),
    ...holes.map(({ x, y }) => svg("circle", { cx: x, cy: y, r: 0.15, fill: INK })),
  );
}

/** The letter tells the colours apart for those who cannot. */
function marble(colour: string): SVGElement {
  return svg(
    "g",
    {},
    svg("circle", { cx: 0.03, cy: 0.06, r: 0.41, opacity: 0.35 }),
    svg("circle", { r: 0.4, fill: PAINTS.get(colour) ?? INK, stroke: "#0007", "stroke-width": 0.03 }),
    svg("ellipse", { cy: -0.24, rx: 0.16, ry: 0.08, transform: "rotate(-35)", fill: "#fff", opacity: 0.6 }),
    lettering(colour.charAt(0).toUpperCase(), { x: 0, y: 0.03 }, 0.32, { opacity: 0.35, "font-weight": 700 }),
  );
}

/** Whether a chain of hops can go on from where this move ends, to a hole that no shorter chain reaches. */
function mayGoOn(move: string, { board, legal }: CheckersView): boolean {
  const [from, to] = pointsIn(move).map((name) => CELLS.find((cell) => cell.name === name));
  if (!from || !to) return false;
  const ends = new Set(legal.map(pointsIn).flatMap(([start, end]) => (start === from.name ? [end] : [])));
  const isHop = (a: Point, b: Point) => {
    const [across, down] = [Math.abs(a.x - b.x), Math.abs(a.y - b.y)];
    const isTwoApart = (across === 4 && down === 0) || (across === 2 && down === 2);
    return isTwoApart && (board[(a.y + b.y) / 2]?.charAt((a.x + b.x) / 2) ?? "") in LETTERS;
  };
  let unreached = CELLS.filter(({ name }) => ends.has(name));
  for (let ring = [from]; ring.length > 0; ) {
    if (ring.includes(to)) return unreached.some((hole) => isHop(to, hole));
    const last = ring;
    const next = unreached.filter((hole) => last.some((start) => isHop(start, hole)));
    unreached = unreached.filter((hole) => !next.includes(hole));
    ring = next;
  }
  return false;
}

export const mount = boardView<CheckersView>({
  layout({ board }, near) {
    const sixths = -COLOURS.indexOf(near ?? "red");
    const points = CELLS.filter(({ x, y }) => board[y]?.charAt(x).trim()).map(({ name, x, y }) => ({
      name,
      ...turned((x - 12) / 2, (y - 8) * ROW, sixths),
    }));
    return { points, margin: MARGIN, backdrop: backdrop(points, sixths), marker: "#20242c", look: "discs" };
  },
  turnsRound: true,
  pieces: (view) => gridPieces(CELLS, view.board, LETTERS),
  draw: marble,
  emblem: (side) => side,
  path: pointsIn,
  mayGoOn,
  trail: (view) => view.path,
  hint: ({ round, moves_each }) =>
    moves_each - round <= LIMIT_WARNING ? `round ${round + 1} of ${moves_each}` : null,
  note: ({ distances }, side) => (side in distances ? `${distances[side]} steps to go` : null),
});
