// The banner that tells how a match ended.

import type { Match } from "tickwire";
import { h, setText } from "../dom";
import { verdict } from "../words";

export class ResultBanner {
  readonly #headline = h("strong", { class: "clip" });
  readonly #detail = h("span", { class: "dim" });
  readonly element = h(
    "section",
    { class: "result", role: "status", "data-testid": "result", hidden: true },
    h("div", {}, this.#headline, this.#detail),
  );
  #words: ReturnType<typeof verdict> | null = null;

  /** `note` follows the reason. */
  update(match: Match, note = ""): void {
    const { result, seat } = match;
    this.element.hidden = !result;
    // Worded once, because the winner's name goes from the roster when they leave.
    this.#words = result && (this.#words ?? verdict(match, result));
    setText(this.#headline, this.#words?.headline ?? "");
    setText(this.#detail, this.#words ? `${this.#words.detail}. ${note}` : "");
    this.element.classList.toggle("won", seat !== null && !!result?.winners.includes(seat));
  }
}
