// Pause, single steps, and scrubbing through the match's log.

/** @import { Action, Live, Picture, Rules } from "./types.d.ts" */

import { find, setText } from "./dom.js";

export class Timeline {
  /** The tick to show from the log; null for the live state. @type {number | null} */
  at = null;
  #pause = find("#pause", HTMLButtonElement);
  #back = find("#back", HTMLButtonElement);
  #step = find("#step", HTMLButtonElement);
  #toLive = find("#live", HTMLButtonElement);
  #scrub = find("#scrub", HTMLInputElement);
  /** @type {Live | null} */
  #live = null;
  #shownTick = 0;

  /** @param {(action: Action) => void} act */
  constructor(act) {
    this.#pause.onclick = () => {
      this.at = null;
      act({ playback: this.#live?.isPaused ? "resume" : "pause" });
    };
    this.#step.onclick = () => {
      if (this.at === null) act({ playback: "step" });
      else this.goTo(this.at + 1);
    };
    this.#back.onclick = () => this.goTo(this.#shownTick - 1);
    this.#toLive.onclick = () => (this.at = null);
    this.#scrub.oninput = () => this.goTo(this.#scrub.valueAsNumber);
  }

  /** @param {number} tick */
  goTo(tick) {
    const live = this.#live;
    this.at = live && tick < live.tick ? Math.max(tick, live.firstTick ?? 0) : null;
  }

  /**
   * @param {Rules} rules
   * @param {Live} live
   * @param {Picture | null} picture
   */
  show({ isTurnBased, tickRate }, live, picture) {
    if (live.id !== this.#live?.id) this.at = null;
    this.#live = live;
    this.#shownTick = picture?.tick ?? this.at ?? live.tick;
    setText(this.#pause, live.isPaused ? "Resume" : "Pause");
    this.#pause.hidden = this.#step.hidden = isTurnBased;
    this.#back.disabled = this.#scrub.disabled = live.firstTick === null;
    this.#toLive.disabled = this.at === null;
    Object.assign(this.#scrub, { min: live.firstTick ?? 0, max: live.tick, value: this.at ?? live.tick });
    const ago = this.at === null ? "" : `, −${((live.tick - this.#shownTick) / tickRate).toFixed(2)} s`;
    setText(find("#tick", HTMLElement), `tick ${this.#shownTick}${ago}`);
  }
}
