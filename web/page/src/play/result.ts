// The banner that tells how a match ended.

import type { Match } from "tickwire";
import { h, setText } from "../dom";
import { verdict } from "../words";
import { ownSeat } from "./lineup";

function wordsFor(match: Match): ReturnType<typeof verdict> | null {
  const { result, lineup, seat } = match;
  if (result) return verdict(match, result);
  const cameLate = lineup && seat !== null && ownSeat(match) === null;
  if (!cameLate) return null;
  const names = new Intl.ListFormat("en").format(lineup.map(({ name }) => name));
  return { headline: "You play next", detail: `The last match was played by ${names}` };
}

export class ResultBanner {
  readonly #headline = h("strong");
  readonly #detail = h("span", { class: "dim" });
  readonly element = h(
    "section",
    { class: "result", role: "status", "data-testid": "result", hidden: true },
    h("div", {}, this.#headline, this.#detail),
  );

  /** `note` follows the reason. */
  update(match: Match, note = ""): void {
    const words = wordsFor(match);
    this.show(words && { ...words, detail: `${words.detail}. ${note}` });
    this.element.classList.toggle("won", !!match.result?.winners.some((seat) => seat === ownSeat(match)));
  }

  show(words: ReturnType<typeof verdict> | null): void {
    this.element.hidden = !words;
    setText(this.#headline, words?.headline ?? "");
    setText(this.#detail, words?.detail ?? "");
  }
}
