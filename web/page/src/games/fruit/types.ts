// Fruit merge's types: its generated schema, with its command and events.

import type { Seat } from "tickwire";
import type { Entity, Input, Options } from "./schema";

export interface Merge {
  /** The one that grew, to `tier`. */
  readonly fruit: number;
  readonly tier: number;
}

export interface FruitMerge {
  entity: Entity;
  input: Input;
  options: Options;
  command: { drop: number };
  event:
    | { drop: { seat: Seat; fruit: number } }
    | { merge: Merge & { seat: Seat; gone: number } }
    | { lost: { seat: Seat } };
  view: never;
}
