// What a player can do beside moving a piece: undo, draw, resign, and the answer to an offer.

import type { Seat } from "tickwire";
import { button, fill, h } from "../../dom";
import type { TurnView } from "./types";

export class Actions {
  readonly #question = h("div", { class: "board-question", role: "status" });
  readonly #buttons: Map<string, HTMLButtonElement>;
  readonly element: HTMLElement;
  readonly #send: (command: string) => void;
  #refresh: () => void = () => undefined;
  #resigning = false;

  constructor(send: (command: string) => void) {
    this.#send = send;
    this.#buttons = new Map([
      ["undo", button("Undo", () => send("undo"))],
      ["draw", button("Offer draw", () => send("draw"))],
      ["resign", button("Resign", () => this.#askToResign(true))],
    ]);
    this.element = h(
      "div",
      { class: "board-actions" },
      this.#question,
      h("div", { class: "board-buttons" }, ...this.#buttons.values()),
    );
  }

  show(view: TurnView, name: (seat: Seat) => string): void {
    this.#refresh = () => this.show(view, name);
    const { actions, offer } = view;
    for (const [action, element] of this.#buttons) element.disabled = !actions.includes(action);
    const ask = (text: string, ...answers: HTMLElement[]) =>
      fill(this.#question, h("p", {}, text), answers.length > 0 && h("div", { class: "pair" }, ...answers));
    if (this.#resigning && actions.includes("resign")) {
      const resign = () => {
        this.#askToResign(false);
        this.#send("resign");
      };
      ask(
        "Give up this game?",
        button("Yes, resign", resign, "danger"),
        button("Play on", () => this.#askToResign(false)),
      );
    } else if (!offer) {
      fill(this.#question);
    } else if (offer.by === view.seat) {
      ask(`You ${offer.kind === "draw" ? "offered a draw" : "asked to undo"}. Waiting for the answer…`);
    } else {
      const answers = [
        button("Accept", () => this.#send("accept"), "primary"),
        button("Decline", () => this.#send("decline")),
      ];
      ask(
        `${name(offer.by)} ${offer.kind === "draw" ? "offers a draw" : "asks to undo a move"}.`,
        ...(actions.includes("accept") ? answers : []),
      );
    }
  }

  #askToResign(asking: boolean): void {
    this.#resigning = asking;
    this.#refresh();
    (asking
      ? this.#question.querySelector<HTMLElement>("button:last-child")
      : this.#buttons.get("resign")
    )?.focus();
  }
}
