// The types of the game "cubes", as `tickwire types` writes them. Do not edit.

export interface Player {
  readonly id: number;
  readonly kind: "player";
  readonly seat?: number;
  /** -40 to 40. */
  readonly x: number;
  /** -40 to 40. */
  readonly y: number;
  /** -40 to 40. */
  readonly z: number;
  /** -40 to 40. */
  readonly vx: number;
  /** -40 to 40. */
  readonly vy: number;
  /** -40 to 40. */
  readonly vz: number;
  /** A unit quaternion. */
  readonly rotation: readonly [x: number, y: number, z: number, w: number];
  /** Each component is from -51 to 51. */
  readonly spin: readonly [x: number, y: number, z: number];
}

export interface Cube {
  readonly id: number;
  readonly kind: "cube";
  readonly seat?: number;
  /** -40 to 40. */
  readonly x: number;
  /** -40 to 40. */
  readonly y: number;
  /** -40 to 40. */
  readonly z: number;
  /** -40 to 40. */
  readonly vx: number;
  /** -40 to 40. */
  readonly vy: number;
  /** -40 to 40. */
  readonly vz: number;
  /** A unit quaternion. */
  readonly rotation: readonly [x: number, y: number, z: number, w: number];
  /** Each component is from -51 to 51. */
  readonly spin: readonly [x: number, y: number, z: number];
  /** -20 to 0. */
  readonly ay: number;
  /** A whole number, 0 to 16. */
  readonly colour: number;
}

export type Entity = Player | Cube;

export interface Input {
  /** -1 to 1. */
  x: number;
  /** -1 to 1. */
  z: number;
  blow: boolean;
  gather: boolean;
}

export interface Options {
  readonly cubes: number;
  readonly seats: number;
  readonly snapshot_rate: number;
}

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
