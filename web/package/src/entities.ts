// Entities as they come from wasm. `web/src/entities.rs` describes the layout.

import type { EntityBase, SceneOptions } from "./api.js";

/** Valid only until the next call into wasm. */
export type Packed = readonly [numbers: Float64Array, strings: readonly string[]];

const HIDDEN = 0;
const NUMBER = 1;
const FLAG = 2;
const ENTITY = 3;
const TEXT = 4;
const LIST = 5;
const REALS = 6;
const NONE = -1;
const HEADER = 5;

type Fields = Record<string, unknown>;

/** Where the entity that begins at `start` ends. */
function endOf(numbers: Float64Array, start: number): number {
  let at = start + HEADER;
  for (let left = numbers[at - 1] ?? 0; left > 0; left--) {
    const hasElements = numbers[at] === LIST || numbers[at] === REALS;
    at += hasElements ? 2 + (numbers[at + 1] ?? 0) : 2;
  }
  return at;
}

function scalar(tag: number | undefined, value: number, strings: readonly string[]): unknown {
  if (tag === FLAG) return value !== 0;
  if (tag === ENTITY) return value === NONE ? null : value;
  return tag === TEXT ? strings[value] : value;
}

/** A plain object, without the fields that are hidden from this client. */
function unpackOne([numbers, strings]: Packed, start: number): EntityBase {
  let at = start;
  const next = () => numbers[at++] ?? 0;
  const kind = next();
  const entity: Fields & EntityBase = { id: next(), kind: strings[kind] ?? "" };
  const fields: Fields = entity;
  const seat = next();
  if (seat !== NONE) fields["seat"] = seat;
  if (next() !== 0) fields["predicted"] = true;
  for (let field = 1, count = next(); field <= count; field++) {
    const name = strings[kind + field] ?? "";
    const tag = next();
    const value = next();
    if (tag === LIST) fields[name] = Array.from({ length: value }, next);
    else if (tag === REALS) fields[name] = value === 3 ? [next(), next(), next()] : [next(), next(), next(), next()];
    else if (tag !== HIDDEN) fields[name] = scalar(tag, value, strings);
  }
  return entity;
}

export function unpack(packed: Packed): EntityBase[] {
  const [numbers] = packed;
  const entities: EntityBase[] = [];
  for (let at = 0; at < numbers.length; at = endOf(numbers, at)) entities.push(unpackOne(packed, at));
  return entities;
}

interface Kept {
  readonly entity: EntityBase;
  /** The numbers that `entity` now stands for. */
  readonly numbers: Float64Array;
}

/** Writes into a kept object the values that differ. Returns false if the entity at `start` has another shape. */
function refresh(kept: Kept, numbers: Float64Array, strings: readonly string[], start: number): boolean {
  const old = kept.numbers;
  for (let at = 0; at < HEADER; at++) if (old[at] !== numbers[start + at]) return false;
  const fields = kept.entity as unknown as Fields;
  for (let name = (old[0] ?? 0) + 1, at = HEADER; at < old.length; name++, at += 2) {
    const tag = old[at];
    const value = numbers[start + at + 1] ?? 0;
    if (tag !== numbers[start + at]) return false;
    if (tag === LIST || tag === REALS) {
      if (value !== old[at + 1]) return false;
      const elements = fields[strings[name] ?? ""] as number[];
      for (let index = 0; index < value; index++) elements[index] = numbers[start + at + 2 + index] ?? 0;
      at += value;
    } else if (value !== old[at + 1]) {
      old[at + 1] = value;
      fields[strings[name] ?? ""] = scalar(tag, value, strings);
    }
  }
  return true;
}

/** Unpacks into the objects of the call before. It makes one only for an entity that is new, or has a new shape. */
class EntityPool {
  readonly #entities: EntityBase[] = [];
  /** Both are by id, as scenes are. */
  #kept: Kept[] = [];
  #next: Kept[] = [];
  #strings: readonly string[] = [];

  unpack(packed: Packed): readonly EntityBase[] {
    const [numbers, strings] = packed;
    // Another table gives the same numbers another meaning.
    const earlier = strings === this.#strings ? this.#kept : [];
    const next = this.#next;
    let [count, place] = [0, 0];
    for (let at = 0; at < numbers.length; count++) {
      const id = numbers[at + 1] ?? 0;
      while ((earlier[place]?.entity.id ?? id) < id) place++;
      let kept = earlier[place];
      if (!kept || !refresh(kept, numbers, strings, at)) {
        kept = { entity: unpackOne(packed, at), numbers: numbers.slice(at, endOf(numbers, at)) };
      }
      next[count] = kept;
      this.#entities[count] = kept.entity;
      at += kept.numbers.length;
    }
    next.length = this.#entities.length = count;
    [this.#kept, this.#next, this.#strings] = [next, earlier, strings];
    return this.#entities;
  }
}

/** Unpacks the scenes of a room or a replay, in the way that each call asks for. */
export class Scenes {
  /** They take turns, so that a scene can still be compared with the next. */
  #pools = [new EntityPool(), new EntityPool()] as const;

  unpack(packed: Packed, options: SceneOptions | undefined): readonly EntityBase[] {
    if (!options?.reuse) return unpack(packed);
    const [older, newer] = this.#pools;
    this.#pools = [newer, older];
    return older.unpack(packed);
  }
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
