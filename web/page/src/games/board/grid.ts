// Boards of rows and columns, whose points are named from `a1` at the bottom left.

import { svg } from "../../dom";
import type { Point, TurnView } from "./types";

/** The view of a game that is won with a line. */
export interface LineView extends TurnView {
  readonly board: readonly string[];
  readonly line: readonly string[];
}

const columnName = (x: number) => String.fromCharCode(97 + x);

export function gridPoints(columns: number, rows: number): Point[] {
  return Array.from({ length: columns * rows }, (_, index) => {
    const [x, y] = [index % columns, Math.floor(index / columns)];
    return { name: `${columnName(x)}${rows - y}`, x, y };
  });
}

/** Reads rows of letters, from the top down. `pieces` gives each letter's piece. */
export function gridPieces(
  rows: readonly string[],
  pieces: Readonly<Record<string, string>>,
): Map<string, string> {
  return new Map(
    gridPoints(rows[0]?.length ?? 0, rows.length).flatMap(({ name, x, y }) => {
      const piece = pieces[rows[y]?.charAt(x) ?? ""];
      return piece === undefined ? [] : [[name, piece] as const];
    }),
  );
}

/** The columns' letters and the rows' numbers, `gap` from the outermost points. */
export function gridLabels(
  columns: number,
  rows: number,
  gap: number,
  size: number,
  fill: string,
): SVGElement {
  // Browsers space glyphs badly at a font size under 1, so the text is set large and scaled down.
  const scale = size / 16;
  const label = (x: number, y: number, text: string) => svg("text", { x: x / scale, y: y / scale }, text);
  return svg(
    "g",
    {
      transform: `scale(${scale})`,
      fill,
      "font-size": 16,
      "text-anchor": "middle",
      "dominant-baseline": "central",
    },
    ...Array.from({ length: columns }, (_, x) => label(x, rows - 1 + gap, columnName(x))),
    ...Array.from({ length: rows }, (_, y) => label(-gap, y, String(rows - y))),
  );
}
