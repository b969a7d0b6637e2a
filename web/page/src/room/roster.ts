// Who is in the room, who is away, and what each has won.

import type { Match, Player } from "tickwire";
import { fill, h } from "../dom";
import { count } from "../words";

/** A room can seat thousands, and its roster changes whenever one of them comes or goes. */
const MAX_ROWS = 100;

export class Roster {
  readonly #heading = h("h2", { class: "caption" });
  readonly #list = h("ul", { "data-testid": "roster", tabindex: 0, "aria-label": "Players" });
  readonly element = h("section", { class: "roster" }, this.#heading, this.#list);

  update({ players, seat }: Match): void {
    const tag = (text: string) => h("span", { class: "tag" }, text);
    const row = (player: Player) =>
      h(
        "li",
        { class: player.connected ? "" : "away" },
        h("bdi", { class: "clip" }, player.name),
        player.seat === seat && tag("you"),
        player.computer && tag("computer"),
        !player.connected && tag("away"),
        player.wins > 0 && h("span", { class: "wins" }, count(player.wins, "win")),
      );
    const rank = (player: Player) => (player.seat === seat ? 0 : player.computer ? 2 : 1);
    const shown = [...players].sort((a, b) => rank(a) - rank(b)).slice(0, MAX_ROWS);
    const more = players.length - shown.length;
    this.#heading.textContent =
      count(players.length, "player") + (seat === null ? " · you are watching" : "");
    fill(this.#list, ...shown.map(row), more > 0 && h("li", { class: "dim" }, `and ${more} more`));
  }
}
