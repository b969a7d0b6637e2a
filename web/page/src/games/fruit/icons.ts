// Fruit as small pictures among the page's text.

import { h } from "../../dom";
import { sprite } from "../realtime/paint";
import { paintFruit, REACH, TIERS, varietyOf } from "./art";

/** In pixels: enough for the largest icon on a fine screen. */
const RADIUS = 48;

export function icon(tier: number): HTMLCanvasElement {
  const made = sprite(RADIUS, REACH, (pen) => paintFruit(pen, tier));
  made.role = "img";
  made.ariaLabel = varietyOf(tier).name;
  made.title = varietyOf(tier).name;
  return made;
}

/** Every fruit, in the order in which they merge. */
export function ladder(): HTMLElement {
  const steps = Array.from({ length: TIERS }, (_, index) => {
    const step = h("li", {}, icon(index + 1));
    step.style.setProperty("--step", `${index / (TIERS - 1)}`);
    return step;
  });
  return h("ol", { class: "fruit-ladder", "aria-label": "The order of the fruit" }, ...steps);
}
