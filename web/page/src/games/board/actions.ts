// What a player can do beside moving a piece: undo, draw, resign, and the answer to an offer.

import type { Seat } from "tickwire";
import { button, fill, h, setText } from "../../dom";
import type { TurnView } from "./types";

/** An undo takes back its asker's last move, and all that followed it. */
function undoneMoves({ move_seats = [] }: TurnView, by: Seat): string {
  const moves = move_seats.length - move_seats.lastIndexOf(by);
  return moves === 1 ? "the last move" : `the last ${moves} moves`;
}

export class Actions {
  readonly #question = h("div", { class: "board-question", role: "status" });
  readonly #undo = button("Undo", () => this.#send("undo"));
  readonly #draw = button("Offer draw", () => this.#send("draw"));
  readonly #buttons: Map<string, HTMLButtonElement>;
  readonly element: HTMLElement;
  readonly #send: (command: string) => void;
  #refresh: () => void = () => undefined;
  #resigning = false;

  constructor(send: (command: string) => void) {
    this.#send = send;
    this.#buttons = new Map([
      ["undo", this.#undo],
      ["draw", this.#draw],
      ["resign", button("Resign", () => this.#askToResign(true))],
    ]);
    this.element = h(
      "div",
      { class: "board-actions" },
      this.#question,
      h("div", { class: "board-buttons" }, ...this.#buttons.values()),
    );
  }

  show(view: TurnView, name: (seat: Seat) => string, mayClaimDraw: boolean): void {
    this.#refresh = () => this.show(view, name, mayClaimDraw);
    const { actions, offer, seat } = view;
    setText(this.#draw, mayClaimDraw ? "Claim draw" : "Offer draw");
    this.#undo.title = seat !== null && actions.includes("undo") ? `Takes back ${undoneMoves(view, seat)}` : "";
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
      const wish = offer.kind === "draw" ? "offered a draw" : `asked to undo ${undoneMoves(view, offer.by)}`;
      ask(`You ${wish}. Waiting for the answer…`);
    } else {
      const answers = [
        button("Accept", () => this.#send("accept"), "primary"),
        button("Decline", () => this.#send("decline")),
      ];
      ask(
        `${name(offer.by)} ${offer.kind === "draw" ? "offers a draw" : `asks to undo ${undoneMoves(view, offer.by)}`}.`,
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
