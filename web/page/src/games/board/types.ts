// The turn engine's view, and what a game tells the board view about itself.

import type { GameTypes, MatchResult, Seat } from "tickwire";
import type { Child } from "../../dom";

/** The fields that every game of the engine has. docs/games/board.md describes them. */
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
  /** The seat that made each move. Missing in the match files of the first release. */
  readonly move_seats?: readonly (Seat | null)[];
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
  /** How points are marked: as squares by default, with rings around discs, or with a dot on the last stone. */
  readonly look?: "discs" | "stones";
}

/** Something drawn over a point, such as a check or territory. A screen reader says its meaning. */
export interface Mark {
  readonly point: string;
  readonly meaning: string;
  readonly shape: SVGElement;
  /** Whether the piece beneath it is faded. */
  readonly fades?: boolean;
}

/** A piece is known by the words that a screen reader says for it, such as "black" or "red horse". */
export interface BoardGame<V extends TurnView> {
  /** The board as the side `near` sees it. */
  layout(view: V, near: string | null): Layout;
  /** Whether the layout depends on `near`. The viewer can then turn the board. */
  readonly turnsRound?: boolean;
  /** Whether it draws Chinese characters. The viewer can then ask for letters. */
  readonly hasCharacters?: boolean;
  /** The pieces, by the names of their points. */
  pieces(view: V): ReadonlyMap<string, string>;
  /** A piece, 1 across and centred on the origin. */
  draw(piece: string): SVGElement;
  /** The piece that stands for a side: on its clock, and under the pointer where a move places one. */
  emblem(side: string): string;
  /** The points that a player picks to make this move, in order. A move without any, such as a pass, is a button. */
  path(move: string, view: V): readonly string[];
  /** The text of a move's button. A move that has a path gets a button too if it has a label. */
  label?(move: string, view: V): string | null;
  /** Whether a finger plays at once, even where the points are small enough to ask for a second tap. */
  tapsOnce?(view: V): boolean;
  /** Whether a player who picks this move's last point may mean to go further. It then waits to be confirmed. */
  mayGoOn?(move: string, view: V): boolean;
  /** The move that a pick of this point stands for, where no legal one does. The server then says what is wrong. */
  attempt?(point: string, view: V): string | null;
  /** Whether the rules let the viewer end the game as a draw, without asking. */
  mayClaimDraw?(view: V): boolean;
  /** The points that the last move went through. By default they are its path. */
  trail?(view: V): readonly string[];
  marks?(view: V): readonly Mark[];
  /** A few words on what the side to move must do. */
  hint?(view: V): string | null;
  /** A few words on a side's card, such as its captures. */
  note?(view: V, side: string): string | null;
  /** What stands beside the board, such as a die or the score. `moved` is set just after a move. */
  panel?(view: V, moved: boolean): readonly Child[];
  /** The moves as players write them, if that is not as the engine does. Null leaves one out of the list. */
  notation?(view: V): readonly (string | null)[];
  /** The points of a winning line. */
  line?(view: V): readonly string[];
}
