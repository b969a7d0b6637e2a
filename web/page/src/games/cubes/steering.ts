// What only a player has: keys and touch turned into input, and the hint.

import { keyHint } from "../realtime/hint";
import { Keys } from "../realtime/keys";
import { TouchPad } from "../realtime/touch";
import type { Stage } from "../stage";
import type { Types } from "./schema";

const BINDINGS = {
  ArrowLeft: "left",
  KeyA: "left",
  ArrowRight: "right",
  KeyD: "right",
  ArrowUp: "away",
  KeyW: "away",
  ArrowDown: "back",
  KeyS: "back",
  Space: "blow",
  KeyE: "gather",
} as const;

const BUTTONS = [
  ["blow", "Blow"],
  ["gather", "Gather"],
] as const;

type Controls = NonNullable<Stage<Types>["controls"]>;

/** The camera always looks along −z, so the screen's right is the world's x. */
export class Steering {
  readonly #controls: Controls;
  readonly #keys: Keys<(typeof BINDINGS)[keyof typeof BINDINGS]>;
  readonly #touch = new TouchPad(BUTTONS, () => this.#send());
  readonly #hint = keyHint([["←", "↑", "↓", "→"], "roll"], [["Space"], "blow"], [["E"], "gather"]);
  readonly elements = [this.#touch.element, this.#hint];

  constructor(controls: Controls, signal: AbortSignal) {
    this.#controls = controls;
    this.#keys = new Keys(BINDINGS, signal, () => this.#send());
    signal.addEventListener("abort", () => controls.setInput({}));
  }

  #send(): void {
    const { stick } = this.#touch;
    this.#controls.setInput({
      x: stick ? stick.push * Math.cos(stick.heading) : this.#keys.axis("right", "left"),
      z: stick ? -stick.push * Math.sin(stick.heading) : this.#keys.axis("back", "away"),
      blow: this.#keys.holds("blow") || this.#touch.holds("blow"),
      gather: this.#keys.holds("gather") || this.#touch.holds("gather"),
    });
  }
}
