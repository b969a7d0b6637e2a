// The turn engine's view, and what a game tells the board view about itself.

import type { GameTypes, MatchResult, Seat } from "tickwire";

/** The fields that every game of the engine has. docs/board.md describes them. */
export interface TurnView {
  readonly ply: number;
  readonly legal: readonly string[];
  readonly actions: readonly string[];
  readonly result: MatchResult | null;
  readonly seat: Seat | null;
  readonly turn: Seat | null;
  readonly waiting_for: number;
  readonly sides: readonly (string | null)[];
  readonly out: readonly Seat[];
  readonly moves: readonly string[];
  readonly last_move: string | null;
  readonly offer: {
    readonly kind: "undo" | "draw";
    readonly by: Seat;
    readonly accepted: readonly Seat[];
  } | null;
  readonly clocks: {
    readonly ms: readonly number[];
    readonly running: Seat | null;
    readonly tick: number;
  } | null;
}

export interface TurnTypes<V extends TurnView> extends GameTypes {
  command: string;
  view: V;
}

/** A place for a piece. Neighbours are 1 apart, and y grows downwards. */
export interface Point {
  readonly name: string;
  readonly x: number;
  readonly y: number;
}

export interface Layout {
  readonly points: readonly Point[];
  /** The space around the outermost points. */
  readonly margin: number;
  /** The empty board, in the points' coordinates. */
  readonly backdrop: SVGElement;
  /** A colour that stands out on it, for the last move, the winning line and the aim. */
  readonly marker: string;
}

/** A piece is known by the words that a screen reader says for it, such as "black" or "red horse". */
export interface BoardGame<V extends TurnView> {
  /** Called again when the viewer's side changes, so that a game can turn the board round. */
  layout(view: V, side: string | null): Layout;
  /** The pieces, by the names of their points. */
  pieces(view: V): ReadonlyMap<string, string>;
  /** A piece, 1 across and centred on the origin. */
  draw(piece: string): SVGElement;
  /** The piece that stands for a side: on its clock, and under the pointer where a move places one. */
  emblem(side: string): string;
  /** The points that a player picks to make this move, in order. A move without any, such as a pass, is a button. */
  path(move: string): readonly string[];
  /** The points of a winning line. */
  line?(view: V): readonly string[];
}
