// Xiangqi on the board view.

import { svg } from "../../dom";
import { disc, DISCS } from "../board/discs";
import { gridPieces, gridPoints, type GridView, pointsIn } from "../board/grid";
import { INK, lettering, lines, wood } from "../board/paint";
import { CHINESE_FONT, usesCharacters } from "../board/script";
import { boardView } from "../board/table";

interface XiangqiView extends GridView {
  readonly check: string | null;
  readonly may_claim_draw?: boolean;
  readonly wxf: readonly string[];
  readonly chinese: readonly string[];
}

const POINTS = gridPoints(9, 10, { firstRow: 0 });
const MARGIN = 0.82;
/** Where the cannons and the soldiers start. */
const POSTS = /^([bh][27]|[acegi][36])$/;

function grid(): SVGElement[] {
  const ranks = Array.from({ length: 10 }, (_, y) => `M0 ${y}H8`);
  const files = Array.from({ length: 9 }, (_, x) => (x % 8 === 0 ? `M${x} 0V9` : `M${x} 0V4M${x} 5V9`));
  const corners = POINTS.filter(({ name }) => POSTS.test(name)).flatMap(({ x, y }) =>
    [-1, 1]
      .filter((dx) => x + dx >= 0 && x + dx <= 8)
      .flatMap((dx) => [-1, 1].map((dy) => `M${x + dx * 0.2} ${y + dy * 0.07}h${-dx * 0.13}v${dy * 0.13}`)),
  );
  return [
    lines([...ranks, ...files, ...corners, "M3 0l2 2M5 0 3 2M3 7l2 2M5 7 3 9"].join(""), 0.024),
    lines("M-.09-.09H8.09V9.09H-.09z", 0.055),
  ];
}

/** Each side counts the files from its own right, and Red does so in characters. */
function fileNumbers(near: string): SVGElement[] {
  return ["red", "black"].flatMap((side) =>
    [...(side === "red" && usesCharacters() ? "一二三四五六七八九" : "123456789")].map((text, file) =>
      lettering(text, side === near ? { x: 8 - file, y: 9.66 } : { x: file, y: -0.64 }, 0.23, { fill: INK }),
    ),
  );
}

function river(): SVGElement[] {
  const look = { fill: INK, opacity: 0.75, "font-family": CHINESE_FONT };
  return (usesCharacters() ? ["楚　河", "漢　界"] : ["Chu River", "Han Border"]).map((text, bank) =>
    lettering(text, { x: 2 + 4 * bank, y: 4.5 }, usesCharacters() ? 0.56 : 0.38, look),
  );
}

export const mount = boardView<XiangqiView>({
  layout(_, side) {
    const near = side ?? "red";
    return {
      points: near === "red" ? POINTS : POINTS.map(({ name, x, y }) => ({ name, x: 8 - x, y: 9 - y })),
      margin: MARGIN,
      backdrop: svg("g", {}, wood(9, 10, MARGIN, "#e2bc7e"), ...grid(), ...river(), ...fileNumbers(near)),
      marker: "#1668c9",
      look: "discs",
    };
  },
  pieces: (view) => gridPieces(POINTS, view.board, DISCS),
  draw: disc,
  emblem: (side) => `${side} general`,
  path: pointsIn,
  marks: ({ check }) => {
    const ring = svg("circle", { r: 0.5, fill: "#ff2a1a38", stroke: "#e0180b", "stroke-width": 0.07 });
    return check === null ? [] : [{ point: check, meaning: "in check", shape: ring }];
  },
  hint: ({ check, may_claim_draw }) => (check !== null ? "check" : may_claim_draw ? "a draw can be claimed" : null),
  mayClaimDraw: ({ may_claim_draw }) => may_claim_draw ?? false,
  notation: (view) => (usesCharacters() ? view.chinese : view.wxf),
  hasCharacters: true,
  turnsRound: true,
});
