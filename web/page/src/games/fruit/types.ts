// Fruit merge's types: its generated schema, with its command and events.

import type { Seat } from "tickwire";
import type { Entity, Input, Options } from "./schema";

export interface Merge {
  /** The one that grew, to `tier`. */
  readonly fruit: number;
  readonly tier: number;
  /** A replay does not say which one went. */
  readonly gone?: number;
}

export interface FruitMerge {
  entity: Entity;
  input: Input;
  options: Options;
  command: { drop: number };
  event: { drop: { seat: Seat; fruit: number } } | { merge: Merge & { seat: Seat } } | { lost: { seat: Seat } };
  view: never;
}
