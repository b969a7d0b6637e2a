// The list of a game's keys.

import "./hint.css";
import { h } from "../../dom";

export function keyHint(...entries: readonly (readonly [keys: readonly string[], does: string])[]): HTMLElement {
  const spans = entries.map(([keys, does]) => h("span", {}, ...keys.map((key) => h("kbd", {}, key)), ` ${does}`));
  return h("p", { class: "key-hint" }, ...spans);
}
