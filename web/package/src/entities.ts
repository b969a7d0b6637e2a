// Entities as they come from wasm. `web/src/entities.rs` describes the layout.

import type { EntityBase } from "./api.js";

/** Valid only until the next call into wasm. */
export type Packed = readonly [numbers: Float64Array, strings: readonly string[]];

const NUMBER = 1;
const FLAG = 2;
const ENTITY = 3;
const TEXT = 4;
const LIST = 5;
const REALS = 6;
const NONE = -1;
const HEADER = 5;

/** Plain objects, without the fields that are hidden from this client. */
export function unpack([numbers, strings]: Packed): EntityBase[] {
  const entities: EntityBase[] = [];
  let at = 0;
  const next = () => numbers[at++] ?? 0;
  while (at < numbers.length) {
    const kind = next();
    const entity: Record<string, unknown> & EntityBase = { id: next(), kind: strings[kind] ?? "" };
    const fields: Record<string, unknown> = entity;
    const seat = next();
    if (seat !== NONE) fields["seat"] = seat;
    if (next() !== 0) fields["predicted"] = true;
    for (let field = 1, count = next(); field <= count; field++) {
      const name = strings[kind + field] ?? "";
      const tag = next();
      const value = next();
      if (tag === NUMBER) fields[name] = value;
      else if (tag === FLAG) fields[name] = value !== 0;
      else if (tag === ENTITY) fields[name] = value === NONE ? null : value;
      else if (tag === TEXT) fields[name] = strings[value];
      else if (tag === LIST) fields[name] = Array.from({ length: value }, next);
      else if (tag === REALS) fields[name] = value === 3 ? [next(), next(), next()] : [next(), next(), next(), next()];
    }
    entities.push(entity);
  }
  return entities;
}

/** Writes back the numbers, vectors, rotations, flags and references of an entity that was packed alone. */
export function repack([numbers, strings]: Packed, entity: object): void {
  const kind = numbers[0] ?? 0;
  for (let field = 1, at = HEADER; at < numbers.length; field++, at += 2) {
    const name = strings[kind + field] ?? "";
    const value = (entity as Record<string, unknown>)[name];
    const tag = numbers[at];
    if (tag === LIST) at += numbers[at + 1] ?? 0;
    else if (tag === REALS) {
      const length = numbers[at + 1] ?? 0;
      if (!Array.isArray(value) || value.length !== length || !value.every(Number.isFinite)) {
        throw new TypeError(`predict set "${name}" to ${String(value)}, which is not ${length} finite numbers`);
      }
      numbers.set(value as number[], at + 2);
      at += length;
    } else if (tag === FLAG) numbers[at + 1] = value ? 1 : 0;
    else if (tag === ENTITY && value === null) numbers[at + 1] = NONE;
    else if (tag === NUMBER || tag === ENTITY) {
      if (typeof value !== "number" || !Number.isFinite(value)) {
        throw new TypeError(`predict set "${name}" to ${String(value)}, which is not a finite number`);
      }
      numbers[at + 1] = value;
    }
  }
}
