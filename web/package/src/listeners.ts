// The listeners of a match's events.

import type { Events, GameTypes } from "./api.js";
import { throwLater } from "./error.js";

export class Listeners<G extends GameTypes> {
  readonly #byType = new Map<keyof Events<G>, Set<(value: never) => void>>();

  on<K extends keyof Events<G>>(type: K, listener: (value: Events<G>[K]) => void): () => void {
    const listeners = this.#byType.get(type) ?? new Set();
    this.#byType.set(type, listeners.add(listener));
    return () => void listeners.delete(listener);
  }

  /** What a listener throws is reported as an uncaught error, and the others are still called. */
  emit<K extends keyof Events<G>>(type: K, value: Events<G>[K]): void {
    const listeners = this.#byType.get(type);
    for (const listener of [...(listeners ?? [])]) {
      try {
        if (listeners?.has(listener)) listener(value as never);
      } catch (thrown) {
        throwLater(thrown);
      }
    }
  }
}
