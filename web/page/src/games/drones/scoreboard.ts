// The score table: the leaders and the player, or on request everybody.

import type { Seat } from "tickwire";
import { h, setText } from "../../dom";
import { colour } from "./scene";
import type { Score } from "./schema";

const LEADERS = 5;
const LEADERS_ON_A_PHONE = 3;

export function ranked(scores: ReadonlyMap<Seat, Score>): [Seat, Score][] {
  return [...scores].sort(([seatA, a], [seatB, b]) => b.kills - a.kills || a.deaths - b.deaths || seatA - seatB);
}

/** Rows are kept and refilled, so that a change of scores does not take a button from under a click. */
class Row {
  readonly #rank = h("td");
  readonly #name: HTMLElement;
  readonly #kills = h("td", { "data-testid": "kills" });
  readonly #deaths = h("td", { "data-testid": "deaths" });
  readonly element: HTMLElement;
  #seat: Seat = 0;

  constructor(watch: ((seat: Seat) => void) | null) {
    this.#name = watch ? h("button", { type: "button", title: "Follow this drone" }) : h("span");
    this.#name.addEventListener("click", () => watch?.(this.#seat));
    this.element = h("tr", {}, this.#rank, h("th", { scope: "row" }, this.#name), this.#kills, this.#deaths);
  }

  fill(rank: number, seat: Seat, { name, hue, kills, deaths }: Score, isFollowed: boolean): void {
    this.#seat = seat;
    setText(this.#rank, `${rank}`);
    setText(this.#name, name);
    setText(this.#kills, `${kills}`);
    setText(this.#deaths, `${deaths}`);
    this.#name.style.color = colour(hue, 76);
    this.element.classList.toggle("drones-followed", isFollowed);
  }
}

export class Scoreboard {
  readonly #body = h("tbody");
  readonly #toggle = h("button", { type: "button", "aria-expanded": "false", title: "Show every pilot" });
  readonly #rows: Row[] = [];
  readonly #watch: ((seat: Seat) => void) | null;
  readonly #phone = matchMedia("(max-width: 600px), (max-height: 480px)");
  readonly element: HTMLElement;

  /** With `watch`, a click on a name chooses whom to follow. */
  constructor(watch: ((seat: Seat) => void) | null) {
    this.#watch = watch;
    this.#toggle.addEventListener("click", () => {
      this.#toggle.ariaExpanded = `${this.#toggle.ariaExpanded !== "true"}`;
    });
    const heads = [
      h("th", { colspan: "2" }, this.#toggle),
      h("th", {}, h("abbr", { title: "Kills" }, "K")),
      h("th", {}, h("abbr", { title: "Deaths" }, "D")),
    ];
    const table = h("table", { "aria-label": "Scores" }, h("thead", {}, h("tr", {}, ...heads)), this.#body);
    this.element = h("div", { class: "drones-scores", "data-testid": "scores" }, table);
  }

  update(scores: ReadonlyMap<Seat, Score>, followed: Seat | null): void {
    const leaders = this.#phone.matches ? LEADERS_ON_A_PHONE : LEADERS;
    const limit = this.#toggle.ariaExpanded === "true" ? Infinity : leaders;
    let shown = 0;
    for (const [place, [seat, score]] of ranked(scores).entries()) {
      if (place >= limit && seat !== followed) continue;
      const row = this.#rows[shown] ?? new Row(this.#watch);
      this.#rows[shown++] = row;
      row.fill(place + 1, seat, score, seat === followed);
      if (!row.element.parentNode) this.#body.append(row.element);
    }
    for (const row of this.#rows.splice(shown)) row.element.remove();
    setText(this.#toggle, scores.size === 1 ? "1 pilot" : `${scores.size} pilots`);
  }
}
