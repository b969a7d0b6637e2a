// The drone shooter's types: its generated schema, with its command and events.

import type { Seat } from "tickwire";
import type { Entity, Input, Options } from "./schema";

export interface Defeat {
  readonly who: Seat;
  /** Null in a replay, where the scores do not always tell. */
  readonly by: Seat | null;
}

export interface Hit {
  readonly who: Seat;
  readonly by: Seat;
  readonly bullet: number;
  readonly damage: number;
}

export interface Drones {
  entity: Entity;
  input: Input;
  options: Options;
  command: { autopilot: boolean };
  event: { welcome: { name: string } } | { hit: Hit } | { defeat: Defeat };
  view: never;
}
