// The wooden discs that xiangqi and banqi share.

import { svg } from "../../dom";
import { lettering } from "./paint";
import { CHINESE_FONT, usesCharacters } from "./script";

/** By FEN letter: the piece, its red and black characters, and its letter in WXF notation. */
const KINDS = [
  ["k", "general", "帥", "將", "K"],
  ["a", "advisor", "仕", "士", "A"],
  ["b", "elephant", "相", "象", "E"],
  ["r", "chariot", "俥", "車", "R"],
  ["n", "horse", "傌", "馬", "H"],
  ["c", "cannon", "炮", "砲", "C"],
  ["p", "soldier", "兵", "卒", "P"],
] as const;

/** The pieces by their letters. Red is upper case. */
export const DISCS: Readonly<Record<string, string>> = Object.fromEntries(
  KINDS.flatMap(([letter, kind]) => [
    [letter.toUpperCase(), `red ${kind}`],
    [letter, `black ${kind}`],
  ]),
);

/** What the piece with this FEN letter bears. A Latin letter is in upper case for red. */
export function faceOf(letter: string): string {
  const face = KINDS.find(([own]) => own === letter.toLowerCase());
  const isRed = letter !== letter.toLowerCase();
  if (!face) return letter;
  if (usesCharacters()) return face[isRed ? 2 : 3];
  return isRed ? face[4] : face[4].toLowerCase();
}

/** A piece of `DISCS`. Any other is drawn face down. */
export function disc(piece: string): SVGElement {
  const [colour, kind] = piece.split(" ");
  const face = KINDS.find(([, name]) => name === kind);
  const [top, edge] = face ? ["#f8e7c0", "#a87b3e"] : ["#2f7d57", "#1a4d35"];
  const ink = !face ? "#7fc4a0" : colour === "red" ? "#c01d14" : "#1b1d21";
  const mark = (text: string, size: number, family: string) =>
    lettering(text, { x: 0, y: -0.015 }, size, { fill: ink, "font-family": family, "font-weight": 700 });
  return svg(
    "g",
    {},
    svg("circle", { cx: 0.02, cy: 0.07, r: 0.44, opacity: 0.3 }),
    svg("circle", { cy: 0.03, r: 0.44, fill: edge }),
    svg("circle", { r: 0.43, fill: top }),
    svg("circle", { r: 0.36, fill: "none", stroke: ink, "stroke-width": 0.022 }),
    !!face &&
      (usesCharacters()
        ? mark(face[colour === "red" ? 2 : 3], 0.5, CHINESE_FONT)
        : mark(face[4], 0.46, "Georgia, serif")),
  );
}
