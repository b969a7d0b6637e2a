// The player's own tiles, and the choice of a discard by mouse, touch or keyboard.

import { fill, h } from "../../dom";
import { meldStrip, picture, single } from "./strips";
import { tileName } from "./tiles";
import type { Move, Scene, Tile } from "./types";

export interface HandListener {
  play(move: Move): void;
  /** Something in the choice has changed: the raised tile, or the one that is pointed at. */
  change(): void;
}

export class Hand {
  /** A button outlives the views that keep its place, so that the focus stays and no click is lost. */
  readonly #buttons: HTMLButtonElement[] = [];
  readonly #gap = h("span", { class: "mahjong-slot drawn" });
  readonly element = h("div", { class: "mahjong-hand", role: "group", "aria-label": "Your hand" });
  readonly #listener: HandListener;
  #tiles: readonly Tile[] = [];
  #moves: readonly Move[] = [];
  #raised: number | null = null;
  #hovered: number | null = null;
  #cursor = 0;
  #prompt = "";
  #byFinger = false;

  constructor(listener: HandListener) {
    this.#listener = listener;
  }

  /** The tile whose twins are worth showing on the table. */
  get pointed(): Tile | undefined {
    return this.#tiles[this.#raised ?? this.#hovered ?? -1];
  }

  /** The move that waits for a second tap. */
  get raised(): Move | undefined {
    return this.#move(this.#raised ?? -1);
  }

  /** `verb` is what choosing a tile does. */
  show({ view, moves, own }: Scene, verb: "discard" | "riichi"): void {
    const tiles = view.drawn === null ? view.hand : [...view.hand, view.drawn];
    const hadFocus = this.element.contains(document.activeElement);
    this.#moves = moves.filter((move) => move.verb === verb);
    // A tile raised earlier must not go at the first tap of a new turn.
    const prompt = `${view.ply} ${verb}`;
    if (prompt !== this.#prompt) {
      this.#raised = null;
      if (this.#moves.length > 0) this.#cursor = tiles.length - 1;
    }
    this.#prompt = prompt;
    this.#cursor = Math.max(0, Math.min(this.#cursor, tiles.length - 1));

    for (const spare of this.#buttons.splice(tiles.length)) spare.remove();
    for (const [at, tile] of tiles.entries()) {
      const button = (this.#buttons[at] ??= this.#button(at));
      if (tile !== this.#tiles[at]) fill(button, picture(single(tile)));
      const drawn = at === view.hand.length;
      button.classList.toggle("drawn", drawn);
      button.setAttribute("aria-label", tileName(tile) + (drawn ? ", drawn" : ""));
    }
    this.#tiles = tiles;
    for (const other of this.element.querySelectorAll(":scope > :not(button)")) other.remove();
    const melds = own === null ? [] : (view.players[own]?.melds ?? []).map((meld) => meldStrip(meld, own));
    this.element.append(
      ...(tiles.length % 3 === 1 ? [this.#gap] : []),
      ...melds.reverse().map((meld) => h("span", { class: "mahjong-meld" }, picture(meld))),
    );
    this.element.classList.toggle("choosing", this.#moves.length > 0);
    this.#mark();
    if (hadFocus) this.#focus();
  }

  /** Returns whether the key was one of the hand's. */
  press(key: string): boolean {
    const last = this.#tiles.length - 1;
    const from = this.#cursor;
    const to = {
      ArrowLeft: from > 0 ? from - 1 : last,
      ArrowRight: from < last ? from + 1 : 0,
      Home: 0,
      End: last,
    }[key];
    if (to === undefined || last < 0) return false;
    this.#cursor = this.#hovered = to;
    this.#raised = null;
    this.#mark();
    this.#focus();
    this.#listener.change();
    return true;
  }

  #button(at: number): HTMLButtonElement {
    const hover = (over: boolean) => (event: PointerEvent) => {
      if (event.pointerType !== "mouse") return;
      this.#hovered = over ? at : null;
      this.#listener.change();
    };
    const button = h("button", {
      type: "button",
      class: "mahjong-slot",
      onpointerdown: (event: PointerEvent) => (this.#byFinger = event.pointerType !== "mouse"),
      onpointerenter: hover(true),
      onpointerleave: hover(false),
      "data-taps-twice": true,
      // A key's click has no count.
      onclick: (event: MouseEvent) => this.#choose(at, this.#byFinger && event.detail > 0),
    });
    const before = this.#buttons[at - 1];
    if (before) before.after(button);
    else this.element.prepend(button);
    return button;
  }

  #move(at: number): Move | undefined {
    return this.#moves.find(({ tiles }) => tiles[0] === this.#tiles[at]);
  }

  #choose(at: number, byFinger: boolean): void {
    const move = this.#move(at);
    const raises = byFinger && this.#raised !== at;
    this.#cursor = at;
    this.#raised = raises ? at : null;
    this.#mark();
    this.#listener.change();
    if (move && !raises) this.#listener.play(move);
  }

  #focus(): void {
    this.#buttons[this.#cursor]?.focus({ preventScroll: true });
  }

  #mark(): void {
    for (const [at, button] of this.#buttons.entries()) {
      button.setAttribute("aria-disabled", String(!this.#move(at)));
      button.classList.toggle("raised", at === this.#raised);
      // The hand is one stop for the Tab key.
      button.tabIndex = at === this.#cursor ? 0 : -1;
    }
  }
}
