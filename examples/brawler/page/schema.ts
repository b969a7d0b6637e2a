// The types of the game "brawler", as `tickwire types` writes them. Do not edit.

export interface Hero {
  readonly id: number;
  readonly kind: "hero";
  readonly seat?: number;
  /** -110 to 110. */
  readonly x: number;
  /** -110 to 110. */
  readonly y: number;
  /** -60 to 60. */
  readonly vx: number;
  /** -60 to 60. */
  readonly vy: number;
  /** A whole number, 0 to 100. */
  readonly health: number;
  /** Radians, -π to π. */
  readonly aim: number;
  readonly hooked: boolean;
  /** -110 to 110. */
  readonly hook_x: number;
  /** -20 to 20. */
  readonly hook_y: number;
  /** A whole number, 0 to 30. Only its owner receives it. */
  readonly ammo?: number;
}

export interface Crate {
  readonly id: number;
  readonly kind: "crate";
  readonly seat?: number;
  /** -110 to 110. */
  readonly x: number;
  /** -110 to 110. */
  readonly y: number;
  /** -60 to 60. */
  readonly vx: number;
  /** -60 to 60. */
  readonly vy: number;
  /** Radians, -π to π. */
  readonly angle: number;
  /** -100 to 100. */
  readonly spin: number;
}

export interface Platform {
  readonly id: number;
  readonly kind: "platform";
  readonly seat?: number;
  /** -110 to 110. */
  readonly x: number;
  /** -110 to 110. */
  readonly y: number;
  /** -10 to 10. */
  readonly vx: number;
  /** -10 to 10. */
  readonly vy: number;
}

export interface Block {
  readonly id: number;
  readonly kind: "block";
  readonly seat?: number;
  /** -120 to 120. */
  readonly x: number;
  /** -20 to 20. */
  readonly y: number;
  /** 0 to 240. */
  readonly width: number;
  /** 0 to 40. */
  readonly height: number;
}

export interface Round {
  readonly id: number;
  readonly kind: "round";
  readonly seat?: number;
  /** A whole number, 0 to 3600. */
  readonly seconds: number;
  /** A whole number, 0 to 9999. */
  readonly red: number;
  /** A whole number, 0 to 9999. */
  readonly blue: number;
}

export type Entity = Hero | Crate | Platform | Block | Round;

export interface Input {
  /** A whole number, -1 to 1. */
  run: number;
  /** Radians, -π to π. */
  aim: number;
  jump: boolean;
  hook: boolean;
  fire: boolean;
}

export interface Options {
  readonly crates: number;
  readonly reach: number;
  readonly seats: number;
  readonly seconds: number;
}

export type Command = null | undefined;

export type Event =
  | "shot"
  | { readonly hit: { readonly who: number } }
  | { readonly defeat: { readonly who: number; readonly by: number } };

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
