// What stands under a record's board: the steps through its moves, their comments, and the ways to play on.

import "./records.css";

import { button, h, setText } from "../dom";
import { iconButton } from "../icons";
import { form, JoinForm, newPrivateRoom } from "../lobby/form";
import { SkillPicker } from "../lobby/skill";
import type { Navigation } from "../screen";
import { explain } from "../words";
import type { Review } from "./review";

function playOnDialog(review: Review, navigation: Navigation): HTMLDialogElement {
  const [entry, skill] = [new JoinForm(undefined, null, navigation), new SkillPicker()];
  const wish = () => ({ game: review.game, options: review.roomOptions() });
  const dialog = h(
    "dialog",
    { class: "card", "aria-label": "Play on" },
    form(
      "card-body",
      () => entry.join({ ...wish(), computer: skill.take() }),
      h("h2", {}, "Play on from this move"),
      entry.nameField,
      h(
        "div",
        { class: "lobby-fields" },
        skill.levelField,
        h("button", { class: "button primary" }, "Play the computer"),
      ),
      skill.tuning,
      h(
        "div",
        { class: "pair lobby-way" },
        button("New private room", () => entry.join({ ...wish(), ...newPrivateRoom() })),
        button("Cancel", () => dialog.close()),
      ),
      entry.notice,
      entry.progress,
    ),
  );
  return dialog;
}

export class ReviewControls {
  readonly element: HTMLElement;
  readonly #review: Review;
  readonly #playOn: HTMLButtonElement;
  readonly #seek = h("input", { type: "range", min: 0, "aria-label": "Move" });
  readonly #comment = h("p", {
    class: "review-comment",
    role: "status",
    tabindex: 0,
    "data-testid": "comment",
  });

  constructor(review: Review, navigation: Navigation) {
    this.#review = review;
    const dialog = playOnDialog(review, navigation);
    this.#playOn = button("Play on", () => dialog.showModal(), "primary");
    const step = (by: number) => () => review.seek(review.view.ply + by);
    this.#seek.max = String(review.end.ply);
    this.#seek.addEventListener("input", () => review.seek(this.#seek.valueAsNumber));
    const steps = h(
      "div",
      { class: "replay-controls", onkeydown: (event: KeyboardEvent) => this.press(event) },
      iconButton("first", "First move", step(-Infinity)),
      iconButton("back", "Previous move", step(-1)),
      iconButton("forward", "Next move", step(1)),
      iconButton("last", "Last move", step(Infinity)),
      this.#seek,
      this.#playOn,
    );
    this.element = h("footer", { class: "review" }, this.#comment, steps, dialog);
    review.on("view", () => this.#update());
    this.#update();
  }

  press(event: KeyboardEvent): void {
    const by = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (by === undefined || event.altKey) return;
    this.#review.seek(this.#review.view.ply + by);
    event.preventDefault();
  }

  #update(): void {
    const { view, end, outcome, notes } = this.#review;
    const result = view.ply === end.ply && outcome !== null && `Result: ${outcome}`;
    const remarks = view.ply === 0 ? notes.map(explain) : [];
    const isOver = view.to_move === null;
    const advice = isOver && "The game is over here. Step back to play on.";
    this.#playOn.disabled = isOver;
    this.#seek.valueAsNumber = view.ply;
    setText(this.#comment, [result, advice, ...remarks, view.comment].filter(Boolean).join("\n"));
    this.#comment.scrollTop = 0;
  }
}
