// The stick and the fire button. Each follows one finger, so that both work at once.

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
    element.classList.add("drones-held");
    moved(event);
  });
  element.addEventListener("pointermove", (event) => {
    if (event.pointerId === finger) moved(event);
  });
  for (const end of ["pointerup", "pointercancel", "lostpointercapture"] as const) {
    element.addEventListener(end, (event) => {
      if (event.pointerId !== finger) return;
      finger = null;
      element.classList.remove("drones-held");
      moved(null);
    });
  }
  element.addEventListener("contextmenu", (event) => event.preventDefault());
}

export class TouchPad {
  readonly element: HTMLElement;
  /** Where the stick points, as a heading, and how far it is pushed, from 0 to 1. */
  stick: { heading: number; push: number } | null = null;
  fire = false;

  constructor(changed: () => void) {
    const knob = h("div");
    const base = h("div", {}, knob);
    const zone = h("div", { class: "drones-stick", "data-testid": "stick" }, base);
    const trigger = h("div", { class: "drones-fire", "data-testid": "fire" }, "Fire");
    this.element = h("div", { class: "drones-touch" }, zone, trigger);
    track(zone, (finger) => {
      const { left, top, width } = base.getBoundingClientRect();
      const [x, y] = finger ? [finger.clientX - left - width / 2, finger.clientY - top - width / 2] : [0, 0];
      const [angle, push] = [Math.atan2(y, x), Math.min(1, Math.hypot(x, y) / (width / 2))];
      knob.style.translate = `${Math.cos(angle) * push * 75}% ${Math.sin(angle) * push * 75}%`;
      this.stick = push > DEAD_ZONE ? { heading: -angle, push: (push - DEAD_ZONE) / (1 - DEAD_ZONE) } : null;
      changed();
    });
    track(trigger, (finger) => {
      this.fire = finger !== null;
      changed();
    });
  }
}
