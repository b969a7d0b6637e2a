// A replay's controls: play and pause, the time line, and the speed.

import type { Replay } from "tickwire";
import { fill, h, setText } from "../dom";
import { icon } from "../icons";
import { clockTime } from "../words";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const ARROW_SECONDS = 5;

export class ReplayControls {
  readonly element: HTMLElement;
  readonly #replay: Replay;
  readonly #toggle = h("button", { class: "button primary square", onclick: () => this.toggle() });
  readonly #time = h("span", { class: "code", "data-testid": "position" });
  readonly #seek = h("input", { type: "range", min: 0, step: "any", "aria-label": "Position" });
  /** Dragging asks for many places in one frame, and only the last is worth going to. */
  #wanted: number | null = null;

  constructor(replay: Replay) {
    this.#replay = replay;
    this.#seek.max = String(replay.duration);
    this.#seek.addEventListener("input", () => (this.#wanted = this.#seek.valueAsNumber));
    const speed = h(
      "select",
      { class: "input", "aria-label": "Speed" },
      ...SPEEDS.map((value) => h("option", { value, selected: value === 1 }, `${value}×`)),
    );
    speed.addEventListener("change", () => (replay.speed = Number(speed.value)));
    this.element = h("footer", { class: "replay-controls" }, this.#toggle, this.#seek, this.#time, speed);
  }

  toggle(): void {
    const replay = this.#replay;
    if (replay.playing) {
      replay.pause();
    } else {
      if (replay.position >= replay.duration) replay.seek(0);
      replay.play();
    }
    this.update();
  }

  press(event: KeyboardEvent): void {
    const { position, duration } = this.#replay;
    if (event.key === " ") this.toggle();
    else if (event.key === "ArrowLeft") this.#wanted = Math.max(0, position - ARROW_SECONDS);
    else if (event.key === "ArrowRight") this.#wanted = Math.min(duration, position + ARROW_SECONDS);
    else return;
    event.preventDefault();
  }

  update(): void {
    if (this.#wanted !== null) this.#replay.seek(this.#wanted);
    this.#wanted = null;
    const { playing, position, duration } = this.#replay;
    const label = playing ? "Pause" : "Play";
    if (this.#toggle.getAttribute("aria-label") !== label) {
      this.#toggle.setAttribute("aria-label", label);
      fill(this.#toggle, icon(playing ? "pause" : "play"));
    }
    this.#seek.valueAsNumber = position;
    this.#seek.setAttribute("aria-valuetext", clockTime(position));
    setText(this.#time, `${clockTime(position)} / ${clockTime(duration)}`);
  }
}
