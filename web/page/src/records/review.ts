// A record as a match that the board view can draw, at any of its moves.

import type { Events, Match, Player } from "tickwire";
import type { TurnTypes, TurnView } from "../games/board/types";
import type { RecordFile } from "../generated/records.js";
import { RECORDED } from "./module";
import { outcomeText } from "./outcome";

export interface ReviewView extends TurnView {
  readonly comment: string;
  /** The side to move; null where the game is over. */
  readonly to_move: string | null;
}

type Types = TurnTypes<ReviewView>;

export class Review implements Match<Types> {
  readonly game: string;
  readonly seat = null;
  readonly players: readonly Player[];
  readonly lineup = null;
  readonly options = {};
  readonly result = null;
  readonly tick = 0;
  /** The result in words, if it has one. */
  readonly outcome: string | null;
  /** What the reader has to say about the file, such as that it holds more games. */
  readonly notes: readonly string[];
  readonly end: ReviewView;
  view: ReviewView;

  readonly #file: RecordFile;
  readonly #sides: readonly string[];
  readonly #played: readonly (readonly [move: string, side: string])[];
  readonly #watchers = new Set<(view: ReviewView) => void>();

  constructor(file: RecordFile) {
    const summary = JSON.parse(file.summary()) as Summary;
    this.#file = file;
    this.game = summary.game;
    this.outcome = outcomeText(summary.result);
    this.notes = summary.notes ?? [];
    this.#sides = RECORDED.get(this.game)?.sides ?? [];
    this.#played = JSON.parse(file.moves()) as [string, string][];
    this.players = this.#sides.flatMap((side, seat) => {
      const name = summary.players[side];
      return name ? [{ seat, name, connected: true, computer: false, wins: 0, rematch: false }] : [];
    });
    // The move list is drawn from the last view, and only the summary has the moves in other notations.
    this.end = { ...summary, ...this.#viewAt(this.#played.length) };
    this.view = this.#viewAt(0);
  }

  seek(ply: number): void {
    const within = Math.max(0, Math.min(ply, this.end.ply));
    if (within === this.view.ply) return;
    this.view = this.#viewAt(within);
    for (const watcher of this.#watchers) watcher(this.view);
  }

  /** The options of a room that plays on from the move that is shown, with its opener to move. */
  roomOptions(): object {
    const options = JSON.parse(this.#file.options(this.view.ply)) as object;
    return { ...options, first_side: this.#sides.indexOf(this.view.to_move ?? "") };
  }

  entities(): [] {
    return [];
  }

  /** Only the view ever changes. */
  on<K extends keyof Events<Types>>(type: K, listener: (value: Events<Types>[K]) => void): () => void {
    const watcher = listener as (view: ReviewView) => void;
    if (type === "view") this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }

  /** Frees its memory. */
  close(): void {
    this.#file.free();
  }

  #viewAt(ply: number): ReviewView {
    const next = this.#played[ply];
    return {
      ...(JSON.parse(this.#file.view(ply)) as Pick<ReviewView, "ply" | "last_move" | "comment" | "to_move">),
      moves: this.#played.slice(0, ply).map(([move]) => move),
      move_seats: this.#played.slice(0, ply).map(([, side]) => this.#sides.indexOf(side)),
      sides: this.#sides,
      turn: next ? this.#sides.indexOf(next[1]) : null,
      seat: null,
      legal: [],
      actions: [],
      out: [],
      waiting_for: 0,
      result: null,
      offer: null,
      clocks: null,
    };
  }
}

interface Summary {
  readonly game: string;
  readonly players: Readonly<Record<string, string | null>>;
  readonly result: string | null;
  readonly notes?: readonly string[];
}
