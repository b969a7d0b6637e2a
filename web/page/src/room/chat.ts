// The room's chat: its log, and the line that is being typed.

import type { Events, GameTypes, Room } from "tickwire";
import { h } from "../dom";
import { icon } from "../icons";
import { stored } from "../storage";
import { explain } from "../words";

const MAX_LINES = 200;

type Line = Events<GameTypes>["chat"];

/** The server sends no line twice, so the tab keeps them for its reload. */
function keptLines({ game, code }: Room): Line[] {
  try {
    const kept = JSON.parse(stored.chat.get() ?? "") as { game: string; code: string; lines: Line[] };
    return kept.game === game && kept.code === code ? kept.lines : [];
  } catch {
    return [];
  }
}

/** A line as plain text, for where the log cannot be seen. */
export function chatText({ seat, name, text }: Line): string {
  return `${seat === null ? "Spectator " : ""}${name}: ${text}`;
}

export class Chat {
  readonly #log = h("div", { class: "chat-log", role: "log", "aria-label": "Chat", tabindex: 0 });
  readonly #input = h("input", {
    class: "input",
    "aria-label": "Message",
    placeholder: "Say something",
    autocomplete: "off",
    enterkeyhint: "send",
  });
  readonly #form = h(
    "form",
    {},
    this.#input,
    h("button", { class: "button square", "aria-label": "Send" }, icon("send")),
  );
  readonly element = h(
    "section",
    { class: "chat" },
    h("h2", { class: "caption" }, "Chat"),
    this.#log,
    this.#form,
  );

  readonly #room: Room;
  #lines: Line[] = [];

  constructor(room: Room) {
    this.#room = room;
    for (const line of keptLines(room)) this.#show(line);
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      const text = this.#input.value;
      if (!text.trim()) return;
      this.#input.value = "";
      room.chat(text).catch((error: unknown) => {
        this.#input.value ||= text;
        this.#append(h("p", { class: "chat-refusal" }, `Not sent. ${explain(error)}`));
      });
    });
  }

  add(line: Line): void {
    this.#show(line);
    const { game, code } = this.#room;
    stored.chat.set(JSON.stringify({ game, code, lines: this.#lines }));
  }

  /** The visitor has left the room, and another may come to have its code. */
  forget(): void {
    stored.chat.set(null);
  }

  #show({ seat, name, text }: Line): void {
    this.#lines = [...this.#lines, { seat, name, text }].slice(-MAX_LINES);
    this.#append(
      h(
        "p",
        {},
        // The mark comes first, where no name can push it out of sight.
        seat === null && h("span", { class: "tag" }, "spectator"),
        h("bdi", { class: "chat-name" }, name),
        " ",
        h("bdi", {}, text),
      ),
    );
  }

  scrollToEnd(): void {
    this.#log.scrollTop = this.#log.scrollHeight;
  }

  #append(line: HTMLElement): void {
    const log = this.#log;
    const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
    log.append(line);
    if (log.childElementCount > MAX_LINES) log.firstElementChild?.remove();
    if (following) this.scrollToEnd();
  }
}
