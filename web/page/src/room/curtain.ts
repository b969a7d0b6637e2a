// What covers the play area while nobody can play: the wait for players, a lost link, or the room's end.

import type { Room } from "tickwire";
import { button, type Child, fill, h } from "../dom";
import { form } from "../lobby/form";
import { SkillPicker } from "../lobby/skill";
import { optionTags } from "../options";
import { count, explain } from "../words";
import { missingPlayers, phaseOf } from "./phase";

interface Ways {
  readonly invite: () => void;
  readonly rejoin: () => void;
  readonly leave: () => void;
  /** Null in a game that has no computer players. */
  readonly addComputers: ((skill: string) => void) | null;
}

function computersForm(add: (skill: string) => void): HTMLElement {
  const skill = new SkillPicker();
  return form(
    "stack lobby-way curtain-computers",
    () => add(skill.take()),
    h(
      "div",
      { class: "lobby-fields" },
      skill.levelField,
      h("button", { class: "button" }, "Fill with computers"),
    ),
    skill.tuning,
  );
}

export class Curtain {
  readonly element = h("div", { class: "veil", role: "status", "data-testid": "curtain", hidden: true });
  readonly #ways: Ways;
  #shown = "";

  constructor(ways: Ways) {
    this.#ways = ways;
  }

  /** `unusual` are the options in which the room differs from the usual. A quick match needs `toStart` players. */
  update(room: Room, unusual: readonly string[], toStart: number): void {
    const { status } = room;
    const { invite, rejoin, leave, addComputers } = this.#ways;
    const pulse = () => h("div", { class: "pulse" });
    const missing = room.options === null ? toStart - room.players.length : missingPlayers(room);
    if (status.state === "closed") {
      const why =
        status.reason.code === "replaced"
          ? "Your seat is now in use in another tab."
          : explain(status.reason);
      this.#show("Disconnected", why, () => [
        h(
          "div",
          { class: "pair" },
          button("Join again", rejoin, "primary"),
          button("Back to the lobby", leave),
        ),
      ]);
    } else if (status.state === "reconnecting") {
      const title = status.reason.code === "requeued" ? "Finding another match…" : "Reconnecting…";
      this.#show(title, explain(status.reason), () => [button("Back to the lobby", leave), pulse()]);
    } else if (phaseOf(room) === "waiting") {
      const text = `${missing > 0 ? `The game needs ${count(missing, "more player")}. ` : ""}Send the link to a friend, or open it in a second tab.`;
      const rest = () => [
        h("bdi", { class: "code curtain-code" }, room.code),
        optionTags(unusual),
        button("Copy invite link", invite, "primary"),
        addComputers && room.seat !== null && computersForm(addComputers),
        pulse(),
      ];
      this.#show("Waiting for players", text, rest, [room.code, ...unusual]);
    } else {
      this.element.hidden = true;
      this.#shown = "";
      fill(this.element);
    }
  }

  /** It is drawn anew only if the title, the text or the `details` that `rest` shows have changed. */
  #show(title: string, text: string, rest: () => Child[], details: readonly string[] = []): void {
    const shown = JSON.stringify([title, text, details]);
    if (this.#shown === shown) return;
    this.#shown = shown;
    this.element.hidden = false;
    fill(
      this.element,
      h(
        "div",
        { class: "card card-body centred" },
        h("h2", {}, title),
        h("p", { class: "dim" }, text),
        ...rest(),
      ),
    );
  }
}
