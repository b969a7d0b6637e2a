// The types of the game "fruit", as `tickwire types` writes them. Do not edit.

export interface Fruit {
  readonly id: number;
  readonly kind: "fruit";
  readonly seat?: number;
  /** -1 to 21.114286. */
  readonly x: number;
  /** -1 to 81.457146. */
  readonly y: number;
  /** -40.114124 to 40.114124. */
  readonly vx: number;
  /** -40.114124 to 40.114124. */
  readonly vy: number;
  /** -10 to 0. */
  readonly ay: number;
  /** Radians, -π to π. */
  readonly angle: number;
  /** -53.999783 to 53.999783. */
  readonly spin: number;
  /** A whole number, 1 to 11. */
  readonly tier: number;
  /** 0 to 80.457146. */
  readonly radius: number;
}

export interface Board {
  readonly id: number;
  readonly kind: "board";
  readonly seat?: number;
  /** A whole number, 0 to 16777215. */
  readonly score: number;
  /** A whole number, 1 to 11. */
  readonly current: number;
  /** A whole number, 1 to 11. */
  readonly next: number;
  readonly lost: boolean;
  /** 0 to 80.457146. */
  readonly width: number;
  /** 0 to 80.457146. */
  readonly height: number;
  /** 0 to 80.457146. */
  readonly line: number;
}

export type Entity = Fruit | Board;

export type Input = Record<string, never>;

export interface Options {
  readonly density: number;
  readonly drop_line: number;
  readonly drop_seconds: number;
  readonly friction: number;
  readonly gravity: number;
  readonly height: number;
  readonly overflow_seconds: number;
  readonly pixels_per_metre: number;
  readonly radii: readonly number[];
  readonly restitution: number;
  readonly seats: number;
  readonly spin_damping: number;
  readonly width: number;
}

export type Command = { readonly drop: number };

export type Event =
  | { readonly drop: { readonly seat: number; readonly fruit: number } }
  | {
      readonly merge: {
        readonly seat: number;
        readonly fruit: number;
        readonly gone: number;
        readonly tier: number;
      };
    }
  | { readonly lost: { readonly seat: number } };

export type View = never;

/** The game as the package's `GameTypes`. The parameters take types of your own, such as for an `unknown`. */
export interface Types<C = Command, E = Event, V = View> {
  entity: Entity;
  input: Input;
  options: Options;
  command: C;
  event: E;
  view: V;
}
