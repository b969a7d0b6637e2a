// Banqi on the board view, with the pieces that are still face down and those that were taken.

import "./banqi.css";

import { h, svg } from "../../dom";
import { disc, DISCS, faceOf } from "../board/discs";
import { gridLabels, gridPieces, gridPoints, type GridView, pointsIn } from "../board/grid";
import { INK, lines, wood } from "../board/paint";
import { boardView } from "../board/table";

interface BanqiView extends GridView {
  readonly face_down: string;
  readonly captured: string;
  readonly quiet_plies: number;
  readonly draw_plies: number;
}

const POINTS = gridPoints(8, 4);
const MARGIN = 0.82;
const FACE_DOWN = "face down";
/** The count towards a draw is shown for this many plies before it. */
const DRAW_WARNING = 20;

function tray(title: string, letters: string): HTMLElement {
  const heaps = [...new Set(letters)].map((letter) => {
    const [piece, count] = [DISCS[letter] ?? FACE_DOWN, letters.split(letter).length - 1];
    const picture = svg("svg", { viewBox: "-.5 -.5 1 1", role: "img", "aria-label": piece }, disc(piece));
    return h("li", {}, picture, count > 1 && h("span", {}, String(count)));
  });
  return h(
    "section",
    {},
    h("h2", { class: "caption" }, `${title} · ${letters.length}`),
    h("ul", { "aria-label": title }, ...heaps),
  );
}

export const mount = boardView<BanqiView>({
  layout() {
    const rows = Array.from({ length: 5 }, (_, y) => `M-.5 ${y - 0.5}h8`);
    const columns = Array.from({ length: 9 }, (_, x) => `M${x - 0.5} -.5v4`);
    // The game is played on half of a xiangqi board, so that half's palace shows.
    const backdrop = svg(
      "g",
      {},
      wood(8, 4, MARGIN, "#e2bc7e"),
      lines([...rows, ...columns, "M2.5 1.5l2 2m0-2-2 2"].join(""), 0.02),
      lines("M-.5-.5h8v4h-8z", 0.04),
      gridLabels(POINTS, 0.66, 0.19, INK),
    );
    return { points: POINTS, margin: MARGIN, backdrop, marker: "#1668c9", look: "discs" };
  },
  pieces: (view) => gridPieces(POINTS, view.board, { ...DISCS, "?": FACE_DOWN }),
  draw: disc,
  emblem: (side) => (side === "red" || side === "black" ? `${side} general` : FACE_DOWN),
  path: pointsIn,
  hint({ ply, quiet_plies, draw_plies }) {
    const left = draw_plies - quiet_plies;
    if (ply === 0) return "flip a piece";
    return quiet_plies > 0 && left <= DRAW_WARNING ? `a draw in ${left} without a flip or capture` : null;
  },
  panel: ({ face_down, captured }) => [
    h("div", { class: "banqi-trays" }, tray("Face down", face_down), tray("Taken", captured)),
  ],
  notation: ({ moves }) => moves.map((move) => move.replace(/=(\w)$/, (_, letter: string) => `=${faceOf(letter)}`)),
  hasCharacters: true,
});
