// A stick and some buttons. Each follows one finger, so that all work at once.

import "./touch.css";
import { h } from "../../dom";

/** The share of the stick's travel that does nothing. */
const DEAD_ZONE = 0.2;

/** Reports each event of the first finger on `element`, and null when it has gone. */
function track(element: HTMLElement, moved: (finger: PointerEvent | null) => void): void {
  let finger: number | null = null;
  element.addEventListener("pointerdown", (event) => {
    if (finger !== null) return;
    finger = event.pointerId;
    element.setPointerCapture(finger);
    element.classList.add("touch-held");
    moved(event);
  });
  element.addEventListener("pointermove", (event) => {
    if (event.pointerId === finger) moved(event);
  });
  for (const end of ["pointerup", "pointercancel", "lostpointercapture"] as const) {
    element.addEventListener(end, (event) => {
      if (event.pointerId !== finger) return;
      finger = null;
      element.classList.remove("touch-held");
      moved(null);
    });
  }
  element.addEventListener("contextmenu", (event) => event.preventDefault());
}

export class TouchPad<Action extends string> {
  readonly element: HTMLElement;
  /** Where the stick points, as a heading, and how far it is pushed, from 0 to 1. */
  stick: { heading: number; push: number } | null = null;
  readonly #held = new Set<Action>();

  /** `labels` has the buttons, from the bottom up. */
  constructor(labels: readonly (readonly [Action, string])[], changed: () => void) {
    const knob = h("div");
    const base = h("div", {}, knob);
    const zone = h("div", { class: "touch-stick", "data-testid": "stick" }, base);
    const buttons = h("div", { class: "touch-buttons" });
    this.element = h("div", { class: "touch" }, zone, buttons);
    track(zone, (finger) => {
      const { left, top, width } = base.getBoundingClientRect();
      const [x, y] = finger ? [finger.clientX - left - width / 2, finger.clientY - top - width / 2] : [0, 0];
      const [angle, push] = [Math.atan2(y, x), Math.min(1, Math.hypot(x, y) / (width / 2))];
      knob.style.translate = `${Math.cos(angle) * push * 75}% ${Math.sin(angle) * push * 75}%`;
      this.stick = push > DEAD_ZONE ? { heading: -angle, push: (push - DEAD_ZONE) / (1 - DEAD_ZONE) } : null;
      changed();
    });
    for (const [action, label] of labels) {
      const button = h("div", { "data-testid": action }, label);
      buttons.prepend(button);
      track(button, (finger) => {
        if (finger) this.#held.add(action);
        else this.#held.delete(action);
        changed();
      });
    }
  }

  holds(action: Action): boolean {
    return this.#held.has(action);
  }
}
