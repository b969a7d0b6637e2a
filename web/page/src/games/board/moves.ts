// The list of the moves.

import { fill, h } from "../../dom";
import type { TurnView } from "./types";

interface ListedMove {
  readonly text: string;
  /** The name of the side that made it. */
  readonly side: string | null;
  /** The number of moves in the game once it is made. */
  readonly ply: number;
}

/** `written` has a text for each of the view's moves, or null for one that is not listed. */
export function listMoves({ move_seats, sides }: TurnView, written: readonly (string | null)[]): ListedMove[] {
  return written.flatMap((text, index) =>
    text === null ? [] : [{ text, side: sides[move_seats?.[index] ?? -1] ?? null, ply: index + 1 }],
  );
}

export class MoveList {
  readonly element = h("ol", { class: "board-moves", "aria-label": "Moves", tabindex: 0 });
  readonly #seek: ((ply: number) => void) | undefined;
  readonly #resizes = new ResizeObserver(() => this.#centre());
  #shown = "";

  /** With `seek`, a click on a move goes to the position after it. */
  constructor(seek?: (ply: number) => void) {
    this.#seek = seek;
    this.#resizes.observe(this.element);
  }

  show(moves: readonly ListedMove[], ply: number): void {
    const seek = this.#seek;
    const list = this.element;
    const key = JSON.stringify(moves);
    if (key !== this.#shown) {
      const item = (move: ListedMove) =>
        h(
          "li",
          { "data-side": move.side ?? false },
          seek ? h("button", { type: "button", tabindex: -1, onclick: () => seek(move.ply) }, move.text) : move.text,
        );
      fill(list, ...moves.map(item));
      this.#shown = key;
    }
    const before = list.querySelector("[aria-current]");
    const current = list.children[moves.findLastIndex((move) => move.ply <= ply)];
    if (before === current) return;
    before?.removeAttribute("aria-current");
    current?.setAttribute("aria-current", "step");
    this.#centre();
  }

  stop(): void {
    this.#resizes.disconnect();
  }

  #centre(): void {
    const list = this.element;
    const current = list.querySelector<HTMLElement>("[aria-current]");
    list.scrollTop = current ? current.offsetTop - (list.clientHeight - current.offsetHeight) / 2 : 0;
  }
}
