// The mahjong engine's view. docs/games/mahjong.md describes its fields.

import type { GameTypes, MatchResult, Seat } from "tickwire";

/** A rank and a suit, such as `5m`. A red five has the rank 0. */
export type Tile = string;
export type Wind = "east" | "south" | "west" | "north";

export interface Discard {
  readonly tile: Tile;
  readonly riichi: boolean;
  readonly called: boolean;
  readonly drawn: boolean;
}

export interface Meld {
  readonly kind: "chi" | "pon" | "minkan" | "kakan" | "ankan";
  readonly tiles: readonly (Tile | null)[];
  readonly called: Tile | null;
  readonly from: Seat | null;
}

export interface Side {
  readonly score: number;
  readonly tiles: number;
  readonly drawn: boolean;
  readonly riichi: boolean;
  readonly melds: readonly Meld[];
  readonly discards: readonly Discard[];
  readonly flowers: readonly Tile[];
}

export interface Round {
  readonly wind: Wind;
  readonly number: number;
  readonly dealer: Seat;
  readonly repeats: number;
  readonly honba: number;
  readonly sticks: number;
}

/** A line of a winner's sheet: each of `payers` seats pays `count` times `each`. */
export interface Item {
  readonly name: string;
  readonly count: number;
  readonly each: number;
  readonly payers: number;
  readonly points: number;
}

export interface Win {
  readonly seat: Seat;
  readonly from: Seat | null;
  readonly tile: Tile | null;
  readonly liable: Seat | null;
  readonly patterns: readonly { readonly name: string; readonly value: number }[];
  readonly value: number;
  readonly fu: number | null;
  readonly limit: string | null;
  readonly points: number;
  /** Missing in the match files of the first release. */
  readonly items?: readonly Item[];
}

export interface HandEnd {
  readonly reason: string;
  readonly wins: readonly Win[];
  readonly hands: readonly (readonly Tile[] | null)[];
  readonly ura_dora: readonly Tile[];
  readonly deltas: readonly number[];
  readonly ready: readonly Seat[];
}

export interface Standing {
  readonly seat: Seat;
  readonly rank: number;
  readonly score: number;
}

export interface MahjongView {
  readonly ply: number;
  readonly legal: readonly string[];
  readonly actions: readonly string[];
  readonly result: MatchResult | null;
  readonly seat: Seat | null;
  readonly out: readonly Seat[];
  readonly phase: "waiting" | "turn" | "call" | "hand_end" | "over";
  readonly turn: Seat | null;
  readonly sides: readonly (Wind | null)[];
  readonly clocks: { readonly tick: number; readonly deadline: number } | null;
  readonly round: Round | null;
  readonly wall: number;
  readonly dora: readonly Tile[];
  readonly players: readonly Side[];
  readonly hand: readonly Tile[];
  readonly drawn: Tile | null;
  readonly waits: readonly Tile[];
  readonly furiten: boolean;
  readonly call: {
    readonly from: Seat;
    readonly tile: Tile;
    readonly kind: "discard" | "kan";
    readonly answer: string | null;
  } | null;
  readonly last: { readonly seat: Seat; readonly kind: string; readonly tile: Tile | null } | null;
  readonly hand_end: HandEnd | null;
  readonly standings: readonly Standing[] | null;
}

export interface Types extends GameTypes {
  command: string;
  view: MahjongView;
}

/** A string of `legal`, taken apart. */
export interface Move {
  readonly command: string;
  readonly verb: string;
  readonly tiles: readonly Tile[];
}

/** All that the parts of the page draw from. */
export interface Scene {
  readonly view: MahjongView;
  readonly moves: readonly Move[];
  /** Whether the rules are Japanese, and not Taiwanese. */
  readonly japanese: boolean;
  /** The viewer's seat, which is drawn at the bottom. */
  readonly own: Seat | null;
  /** Whether the viewer holds tiles: not a spectator, and not out. */
  readonly playing: boolean;
  name(seat: Seat): string;
  isAway(seat: Seat): boolean;
}
