// Aims and drops the player's fruit, by mouse, touch or keys.

import { explain } from "../../words";
import { Keys } from "../realtime/keys";
import { clamp } from "../realtime/paint";
import type { Stage } from "../stage";
import type { Hand } from "./jar";
import type { Board, Options } from "./schema";
import type { FruitMerge } from "./types";

const BINDINGS = {
  ArrowLeft: "left",
  KeyA: "left",
  ArrowRight: "right",
  KeyD: "right",
  ArrowDown: "drop",
  KeyS: "drop",
  Space: "drop",
} as const;

/** The time in which a held key takes the aim across the board. */
const SWEEP_MS = 1300;
/** The new fruit takes at least this long to appear, so that the last one is seen to leave. */
const MIN_RELOAD_MS = 280;
/** Against others, the server drops a fruit in the middle after 5 s. This comes first, and drops it where it is aimed. */
const HOLD_MS = 4600;

export class Dropper {
  readonly #stage: Stage<FruitMerge>;
  readonly #options: Options;
  readonly #keys: Keys<(typeof BINDINGS)[keyof typeof BINDINGS]>;
  /** From 0 at the left wall to 1 at the right. */
  #aim = 0.5;
  #inPlay = false;
  #droppedAt = -Infinity;
  #movedAt = 0;
  #heldSince = performance.now();

  constructor(stage: Stage<FruitMerge>, options: Options, target: HTMLElement, signal: AbortSignal) {
    this.#stage = stage;
    this.#options = options;
    this.#keys = new Keys(BINDINGS, signal, (pressed) => {
      if (pressed === "drop") this.#drop();
    });
    const aim = (event: PointerEvent) => {
      const { left, width } = target.getBoundingClientRect();
      if (event.isPrimary) this.#aim = clamp((event.clientX - left) / width, 0, 1);
    };
    // Only pointer events are heard, since a touch also causes mouse events and a click. A mouse has
    // aimed before it presses; a finger aims while it is down, and drops as it lifts.
    for (const type of ["pointerdown", "pointerup"] as const) {
      target.addEventListener(type, (event) => {
        aim(event);
        const drops = event.pointerType === "mouse" ? "pointerdown" : "pointerup";
        if (type === drops && event.isPrimary && event.button === 0) this.#drop();
      });
    }
    target.addEventListener("pointermove", aim);
  }

  /** Call it once per frame. Null once the player is out or the match is over. */
  hand(board: Board, now: number): Hand | null {
    const { radii, pixels_per_metre, drop_seconds } = this.#options;
    const radius = (radii[board.current - 1] ?? 0) / pixels_per_metre;
    const [side, margin] = [this.#keys.axis("right", "left"), radius / board.width];
    if (side) this.#aim = clamp(this.#aim + (side * (now - this.#movedAt)) / SWEEP_MS, margin, 1 - margin);
    this.#movedAt = now;
    this.#inPlay = !board.lost && !this.#stage.match.result;
    if (!this.#inPlay) return null;
    if (this.#stage.match.players.length > 1 && now - this.#heldSince > HOLD_MS) this.#drop();
    const readiness = clamp((now - this.#droppedAt) / Math.max(1000 * drop_seconds, MIN_RELOAD_MS), 0, 1);
    return { x: clamp(this.#aim, margin, 1 - margin) * board.width, radius, readiness };
  }

  /** The server has dropped a fruit of this player's, perhaps by itself. */
  noteDrop(): void {
    this.#heldSince = performance.now();
  }

  #drop(): void {
    const now = performance.now();
    if (!this.#inPlay || now - this.#droppedAt < 1000 * this.#options.drop_seconds) return;
    this.#droppedAt = this.#heldSince = now;
    this.#stage.controls?.command({ drop: this.#aim }).catch((error: unknown) => {
      // A drop that crosses with the end of the match needs no explaining.
      if (this.#inPlay && !this.#stage.match.result) this.#stage.toast(explain(error));
    });
  }
}
