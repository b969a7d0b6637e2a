// One seat's place on screen: name, score and next fruit, above the board.

import type { Seat } from "tickwire";
import { h, setText } from "../../dom";
import { play } from "../realtime/synth";
import type { Stage } from "../stage";
import { icon } from "./icons";
import { type Contents, Jar } from "./jar";
import type { Fruit } from "./schema";
import { mergeSound } from "./sounds";
import type { FruitMerge, Merge } from "./types";

/** In `snapshots` sync an event comes before its picture, and waits this long for it at most. */
const PATIENCE_MS = 1000;
const MAX_WAITING = 64;
const OPPONENT_VOLUME = 0.25;

export class Station {
  readonly jar = new Jar();
  readonly element: HTMLElement;
  readonly #stage: Stage<FruitMerge>;
  readonly #seat: Seat;
  readonly #name = h("bdi", { class: "fruit-name" });
  readonly #score = h("b", { class: "fruit-score", "data-testid": "score" });
  readonly #next = h("span", { class: "fruit-next", "data-testid": "next" });
  readonly #notice = h("p", { class: "fruit-notice" });
  #nextTier = 0;
  #fruits: ReadonlyMap<number, Fruit> = new Map();
  #waiting: (Merge & { until: number })[] = [];

  constructor(stage: Stage<FruitMerge>, seat: Seat) {
    this.#stage = stage;
    this.#seat = seat;
    const testId = seat === stage.match.seat ? "own-board" : "other-board";
    this.element = h(
      "section",
      { class: "fruit-station", "data-testid": testId },
      h("header", {}, this.#name, this.#score, this.#next),
      h("div", { class: "fruit-frame" }, this.jar.surface.canvas, this.#notice),
    );
  }

  /** Plays a merge once the board shows it. */
  announce(merge: Merge): void {
    if (this.#waiting.length < MAX_WAITING) this.#waiting.push({ ...merge, until: performance.now() + PATIENCE_MS });
  }

  /** `contents` is null while nobody has taken the seat. */
  draw(contents: Contents | null, now: number): void {
    const player = this.#stage.match.players.find(({ seat }) => seat === this.#seat);
    // A board outlasts its player, and keeps the name.
    if (player) setText(this.#name, player.name);
    const lost = contents?.board.lost ?? false;
    this.element.classList.toggle("fruit-lost", lost);
    this.element.classList.toggle("fruit-empty", !contents);
    if (!contents) setText(this.#notice, "Free seat");
    else if (lost) setText(this.#notice, player ? "Overflowed" : "Left");
    else setText(this.#notice, player?.connected === false ? "Away" : "");
    if (!contents) return;
    const { board, fruits } = contents;
    setText(this.#score, `${board.score}`);
    if (board.next !== this.#nextTier) {
      this.#nextTier = board.next;
      this.#next.replaceChildren(h("small", {}, "Next"), icon(board.next));
    }
    this.#playMerges(fruits, now);
    this.#fruits = fruits;
    this.jar.draw(contents, now);
  }

  #playMerges(fruits: ReadonlyMap<number, Fruit>, now: number): void {
    const { match } = this.#stage;
    const isReplay = "duration" in match;
    if (isReplay) {
      for (const { id, tier } of fruits.values()) {
        if (tier > (this.#fruits.get(id)?.tier ?? tier)) this.announce({ fruit: id, tier });
      }
    }
    this.#waiting = this.#waiting.filter(({ fruit, tier, gone, until }) => {
      if (now > until) return false;
      // In a chain, the fruit that grew can itself be swallowed before any frame has shown it.
      const grown = fruits.get(fruit) ?? this.#fruits.get(fruit);
      if (!grown || (grown.tier < tier && fruits.has(fruit))) return true;
      this.jar.celebrate({ ...grown, tier }, gone === undefined ? undefined : this.#fruits.get(gone));
      const isMain = match.seat === null || match.seat === this.#seat;
      play(this.#stage.audio(), mergeSound(tier), isMain ? 1 : OPPONENT_VOLUME);
      return false;
    });
  }
}
