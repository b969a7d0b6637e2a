// The kill feed: who has lately downed whom.

import { h } from "../../dom";
import { colour } from "./scene";

const MAX_LINES = 5;
const SHOWN_MS = 8000;
const FADE_MS = 500;

export interface Pilot {
  readonly name: string;
  readonly hue?: number;
}

function tag({ name, hue }: Pilot): HTMLElement {
  const made = h("bdi", {}, name);
  made.style.color = colour(hue, 76);
  return made;
}

export class Feed {
  readonly element = h("ol", { class: "drones-feed", "data-testid": "kill-feed", "aria-label": "Kill feed" });

  add(who: Pilot, by: Pilot | null, isOwn: boolean): void {
    const line = by ? h("li", {}, tag(by), " downed ", tag(who)) : h("li", {}, tag(who), " went down");
    line.classList.toggle("drones-own", isOwn);
    line.animate({ opacity: [1, 0] }, { delay: SHOWN_MS, duration: FADE_MS }).onfinish = () => line.remove();
    this.element.prepend(line);
    if (this.element.childElementCount > MAX_LINES) {
      // In a full room the others' fights would push the player's own out at once.
      const others = this.element.querySelectorAll("li:not(.drones-own)");
      (others[others.length - 1] ?? this.element.lastElementChild)?.remove();
    }
  }
}
