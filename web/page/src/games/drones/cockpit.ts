// What only a player has: keys and touch turned into input, the autopilot switch, and the hint.

import { h } from "../../dom";
import { explain } from "../../words";
import { keyHint } from "../realtime/hint";
import { Keys } from "../realtime/keys";
import { clamp, TAU } from "../realtime/paint";
import { TouchPad } from "../realtime/touch";
import type { Stage } from "../stage";
import type { Drone, Input, Options } from "./schema";
import type { Drones } from "./types";

const BINDINGS = {
  ArrowLeft: "left",
  KeyA: "left",
  ArrowRight: "right",
  KeyD: "right",
  ArrowUp: "faster",
  KeyW: "faster",
  ArrowDown: "slower",
  KeyS: "slower",
  Space: "fire",
  KeyP: "autopilot",
} as const;

/** A key starts a turn at this share of its rate, so that a tap is fine enough to aim with. */
const GENTLE_TURN = 0.3;
const FULL_TURN_MS = 350;
/** The stick closes the gap to its heading in about this time. Much less would overshoot on a slow frame. */
const STICK_SECONDS = 0.12;

export class Cockpit {
  readonly #controls: NonNullable<Stage<Drones>["controls"]>;
  readonly #options: Options;
  readonly #keys: Keys<(typeof BINDINGS)[keyof typeof BINDINGS]>;
  readonly #touch = new TouchPad([["fire", "Fire"]], () => this.#send());
  readonly #switch = h("button", { type: "button", role: "switch", class: "drones-autopilot" }, "Autopilot");
  readonly #hint = keyHint([["←", "→"], "turn"], [["↑", "↓"], "speed"], [["Space"], "fire"], [["P"], "autopilot"]);
  readonly elements = [this.#touch.element, this.#hint, this.#switch];
  #heading = 0;
  #turning = { side: 0, since: 0 };
  #sent = "";

  constructor(
    controls: NonNullable<Stage<Drones>["controls"]>,
    options: Options,
    signal: AbortSignal,
    toast: (text: string) => void,
  ) {
    this.#controls = controls;
    this.#options = options;
    const toggle = () => {
      const autopilot = this.#switch.ariaChecked !== "true";
      controls.command({ autopilot }).catch((error: unknown) => toast(explain(error)));
    };
    this.#keys = new Keys(BINDINGS, signal, (pressed) => (pressed === "autopilot" ? toggle() : this.#send()));
    this.#switch.ariaChecked = "true";
    this.#switch.addEventListener("click", toggle);
    signal.addEventListener("abort", () => controls.setInput({}));
  }

  update(own: Drone | undefined): void {
    if (own) {
      this.#heading = own.course ?? own.heading;
      const autopilot = `${own.autopilot === true}`;
      if (this.#switch.ariaChecked !== autopilot) this.#switch.ariaChecked = autopilot;
    }
    this.#send();
  }

  #steering(): Pick<Input, "turn" | "throttle"> {
    const [side, now] = [this.#keys.axis("left", "right"), performance.now()];
    if (side !== this.#turning.side) this.#turning = { side, since: now };
    const { stick } = this.#touch;
    if (stick) {
      const gap = stick.heading - this.#heading;
      const turn = (gap - TAU * Math.round(gap / TAU)) / (STICK_SECONDS * this.#options.turn_rate);
      return { turn: clamp(turn, -1, 1), throttle: 2 * stick.push - 1 };
    }
    const share = Math.min(1, GENTLE_TURN + ((1 - GENTLE_TURN) * (now - this.#turning.since)) / FULL_TURN_MS);
    return { turn: side * share, throttle: this.#keys.axis("faster", "slower") };
  }

  #send(): void {
    const input = { ...this.#steering(), fire: this.#keys.holds("fire") || this.#touch.holds("fire") };
    const summary = `${input.turn.toFixed(2)} ${input.throttle.toFixed(2)} ${input.fire}`;
    if (summary === this.#sent) return;
    this.#sent = summary;
    this.#controls.setInput(input);
  }
}
