// Go on the board view, with the marking of dead stones and the score.

import { h, svg } from "../../dom";
import { capital } from "../../words";
import { gridPieces, gridPoints, type GridView, pointsIn } from "../board/grid";
import { INK } from "../board/paint";
import { stone, stoneLayout } from "../board/stones";
import { boardView } from "../board/table";
import type { Mark, Point } from "../board/types";

type BySide = Readonly<Record<string, number>>;

interface GoView extends GridView {
  readonly size: number;
  readonly komi: number;
  readonly phase: "play" | "marking" | "scored";
  readonly captures: BySide;
  readonly ko: string | null;
  readonly passes: number;
  readonly resumes_left: number;
  readonly dead: readonly string[];
  readonly agreed: boolean;
  readonly territory: readonly string[] | null;
  readonly score: { readonly black: number; readonly white: number } | null;
}

const COLOURS = { b: "black", w: "white" };
const LABELS = new Map([
  ["agree", "Agree"],
  ["resume", "Play on"],
]);

const points = ({ size }: GoView) => gridPoints(size, size, { letters: "abcdefghjklmnopqrstuvwxyz" });

/** The corners and the centre have one, and on large boards the sides too. */
function isStar(size: number, { x, y }: Point): boolean {
  const [edge, middle] = [size >= 13 ? 3 : 2, (size - 1) / 2];
  const outer = [x, y].filter((at) => size >= 7 && (at === edge || at === size - 1 - edge)).length;
  const central = [x, y].filter((at) => at === middle).length;
  return outer === 2 || central === 2 || (size >= 15 && outer + central === 2);
}

function square(fill: string, width: number): SVGElement {
  const [x, y] = [-width / 2, -width / 2];
  return svg("rect", { x, y, width, height: width, fill, stroke: INK, "stroke-width": 0.035 });
}

function marks(view: GoView): Mark[] {
  const owners = gridPieces(points(view), view.territory ?? [], COLOURS);
  const counted = [...new Set([...owners.keys(), ...view.dead])].map((point) => {
    const [owner, fades] = [owners.get(point), view.dead.includes(point)];
    return {
      point,
      meaning: [fades && "dead", owner && `${owner}'s point`].filter(Boolean).join(", "),
      shape: owner ? square(owner === "black" ? "#14171c" : "#fbf9f3", 0.34) : svg("g"),
      fades,
    };
  });
  return view.ko === null
    ? counted
    : [...counted, { point: view.ko, meaning: "ko", shape: square("none", 0.5) }];
}

const isMark = (move: string) => move.includes(":");

/** Whether the other side has just agreed to other dead stones than it was shown. */
function wereMarksChanged({ moves }: GoView): boolean {
  return moves.at(-1) === "agree" && isMark(moves.at(-2) ?? "");
}

function hint(view: GoView): string | null {
  const { phase, passes, agreed, legal, resumes_left } = view;
  if (phase === "marking") {
    if (legal.length === 0) return "marking dead stones";
    if (wereMarksChanged(view)) return "your rival changed the dead stones; check them before you agree";
    if (agreed) return "agree to end the game";
    return legal.some(isMark) ? "mark the dead stones" : "agree or play on";
  }
  if (passes === 0) return null;
  return resumes_left > 0 ? "a second pass starts the count" : "a second pass ends it, with all stones alive";
}

function tally({ score, phase }: GoView): HTMLElement[] {
  if (!score) return [];
  const lead = score.black - score.white;
  const verb = phase === "scored" ? "wins" : "leads";
  const outcome =
    lead === 0 ? "Even" : `${capital(lead > 0 ? "black" : "white")} ${verb} by ${Math.abs(lead)}`;
  return [
    h("p", {}, h("strong", {}, outcome), h("span", { class: "dim" }, ` · ${score.black} to ${score.white}`)),
  ];
}

export const mount = boardView<GoView>({
  layout: (view) => stoneLayout(points(view), (point) => isStar(view.size, point)),
  pieces: (view) => gridPieces(points(view), view.board, COLOURS),
  draw: stone,
  emblem: (side) => side,
  path: pointsIn,
  label: (move) => LABELS.get(move) ?? null,
  trail: ({ phase, last_move }) => (phase === "play" ? pointsIn(last_move ?? "") : []),
  // A mark is taken back by another tap.
  tapsOnce: ({ phase }) => phase === "marking",
  attempt: (point, { phase, legal }) => (phase === "play" && legal.length > 0 ? point : null),
  notation: ({ moves }) => moves.map((move) => (isMark(move) || LABELS.has(move) ? null : move)),
  marks,
  hint,
  note: ({ captures, komi }, side) =>
    `${captures[side] ?? 0} taken${side === "white" ? ` · komi ${komi}` : ""}`,
  panel: tally,
});
