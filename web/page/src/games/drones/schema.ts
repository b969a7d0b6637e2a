// The types of the game "drones", as `tickwire types` writes them. Do not edit.

export interface Drone {
  readonly id: number;
  readonly kind: "drone";
  readonly seat?: number;
  /** -106 to 106. */
  readonly x: number;
  /** -106 to 106. */
  readonly y: number;
  /** -25 to 25. */
  readonly vx: number;
  /** -25 to 25. */
  readonly vy: number;
  /** Radians, -π to π. */
  readonly heading: number;
  /** A whole number, 0 to 100. */
  readonly hp: number;
  /** 0 to 25. */
  readonly speed: number;
  readonly name: string;
  /** A whole number, 0 to 359. */
  readonly hue: number;
  /** Radians, -π to π. Only its owner receives it. */
  readonly course?: number;
  /** Only its owner receives it. */
  readonly autopilot?: boolean;
  /** A whole number, 0 to 5. Only its owner receives it. */
  readonly shots?: number;
  /** A whole number, 0 to 1099511627775. Only its owner receives it. */
  readonly next_shot?: number;
}

export interface Bullet {
  readonly id: number;
  readonly kind: "bullet";
  readonly seat?: number;
  /** -106 to 106. */
  readonly x: number;
  /** -106 to 106. */
  readonly y: number;
  /** -40 to 40. */
  readonly vx: number;
  /** -40 to 40. */
  readonly vy: number;
  /** A whole number, 0 to 1099511627775. Only its owner receives it. */
  readonly expires?: number;
}

export interface Score {
  readonly id: number;
  readonly kind: "score";
  readonly seat?: number;
  readonly name: string;
  /** A whole number, 0 to 359. */
  readonly hue: number;
  /** A whole number, 0 to 1048575. */
  readonly kills: number;
  /** A whole number, 0 to 1048575. */
  readonly deaths: number;
}

export interface Wall {
  readonly id: number;
  readonly kind: "wall";
  readonly seat?: number;
  /** -212 to 212. */
  readonly x: number;
  /** -212 to 212. */
  readonly y: number;
  /** -212 to 212. */
  readonly width: number;
  /** -212 to 212. */
  readonly height: number;
}

export type Entity = Drone | Bullet | Score | Wall;

export interface Input {
  /** -1 to 1. */
  turn: number;
  /** -1 to 1. */
  throttle: number;
  fire: boolean;
}

export interface Options {
  readonly area_per_drone: number;
  readonly bullet_seconds: number;
  readonly bullet_speed: number;
  readonly cruise_speed: number;
  readonly damage: number;
  readonly hp: number;
  readonly interest_radius: number;
  readonly map: number;
  readonly max_rewind_seconds: number;
  readonly max_speed: number;
  readonly min_speed: number;
  readonly radius: number;
  readonly reload_seconds: number;
  readonly respawn_seconds: number;
  readonly seats: number;
  readonly turn_rate: number;
}

export type Command = { readonly autopilot: boolean };

export type Event =
  | { readonly welcome: { readonly name: string } }
  | {
      readonly hit: {
        readonly who: number;
        readonly by: number;
        readonly bullet: number;
        readonly damage: number;
      };
    }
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
