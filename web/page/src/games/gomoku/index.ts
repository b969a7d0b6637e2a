// Gomoku on the board view.

import { svg } from "../../dom";
import { gridLabels, gridPieces, gridPoints, type LineView } from "../board/grid";
import { boardView } from "../board/table";

const SIZE = 15;
const MARGIN = 1.05;
const INK = "#4d3514";
const STARS = ["d4", "d12", "h8", "l4", "l12"];

export const mount = boardView<LineView>({
  layout() {
    const points = gridPoints(SIZE, SIZE);
    const width = SIZE - 1 + 2 * MARGIN;
    const lines = Array.from({ length: SIZE }, (_, at) => `M0 ${at}H${SIZE - 1}M${at} 0V${SIZE - 1}`);
    const backdrop = svg(
      "g",
      {},
      svg("rect", { x: -MARGIN, y: -MARGIN, width, height: width, rx: 0.3, fill: "#cfa363" }),
      svg("path", {
        d: lines.join(""),
        stroke: INK,
        "stroke-width": 0.03,
        "stroke-linecap": "square",
        opacity: 0.8,
      }),
      ...points
        .filter(({ name }) => STARS.includes(name))
        .map(({ x, y }) => svg("circle", { cx: x, cy: y, r: 0.1, fill: INK })),
      gridLabels(SIZE, SIZE, 0.74, 0.33, INK),
    );
    return { points, margin: MARGIN, backdrop, marker: "#d1241a" };
  },
  pieces: (view) => gridPieces(view.board, { b: "black", w: "white" }),
  draw(piece) {
    const [fill, rim, shine] = piece === "black" ? ["#14171c", "#59626e", 0.13] : ["#efece4", "#b5ae9f", 0.8];
    return svg(
      "g",
      {},
      svg("circle", { cx: 0.03, cy: 0.06, r: 0.46, opacity: 0.28 }),
      svg("circle", { r: 0.45, fill, stroke: rim, "stroke-width": 0.025 }),
      svg("ellipse", {
        cy: -0.24,
        rx: 0.18,
        ry: 0.1,
        transform: "rotate(-35)",
        fill: "#fff",
        opacity: shine,
      }),
    );
  },
  emblem: (side) => side,
  path: (move) => [move],
  line: (view) => view.line,
});
