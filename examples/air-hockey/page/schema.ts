// The types of the game "air-hockey", as `tickwire types` writes them. Do not edit.

export interface Mallet {
  readonly id: number;
  readonly kind: "mallet";
  readonly seat?: number;
  /** -12 to 12. */
  readonly x: number;
  /** -12 to 12. */
  readonly y: number;
  /** -60 to 60. */
  readonly vx: number;
  /** -60 to 60. */
  readonly vy: number;
  /** Radians, -π to π. */
  readonly angle: number;
  /** -100 to 100. */
  readonly spin: number;
  /** A whole number, 0 to 5. */
  readonly goals: number;
}

export interface Puck {
  readonly id: number;
  readonly kind: "puck";
  readonly seat?: number;
  /** -12 to 12. */
  readonly x: number;
  /** -12 to 12. */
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

export interface Spinner {
  readonly id: number;
  readonly kind: "spinner";
  readonly seat?: number;
  /** -12 to 12. */
  readonly x: number;
  /** -12 to 12. */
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

export type Entity = Mallet | Puck | Spinner;

export interface Input {
  /** 0 to 8. */
  forward: number;
  /** -4 to 4. */
  across: number;
}

export type Options = Record<string, never>;

export type Command = null | undefined;

export type Event = null;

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
