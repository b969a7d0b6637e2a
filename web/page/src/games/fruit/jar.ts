// Draws one board: its fruit, its lines, the fruit in hand and the merges.

import { Effects } from "../realtime/effects";
import {
  Album,
  box,
  clamp,
  ghost,
  line,
  type Point,
  type Projection,
  picture,
  project,
  sprite,
  stamp,
} from "../realtime/paint";
import { Surface } from "../realtime/surface";
import { glossOf, paintFruit, REACH, TIERS, varietyOf } from "./art";
import type { Board, Fruit } from "./schema";

const SWELL_MS = 260;
const MELT_MS = 110;
/** In metres a second. A faster fruit is only passing the line. */
const RESTING = 1;
/** A fruit is at rest on the line at the moment of its drop, which is no danger yet. */
const ALARM_AFTER_MS = 300;
/** A fruit that rests this near the line, as a share of its height, raises the alarm. */
const NEAR = 0.92;

/** The fruit that is about to be dropped. */
export interface Hand {
  /** In metres. */
  readonly x: number;
  readonly radius: number;
  /** From 0 just after a drop to 1 when the next is allowed. */
  readonly readiness: number;
}

export interface Contents {
  readonly board: Board;
  readonly fruits: ReadonlyMap<number, Fruit>;
  readonly hand: Hand | null;
  readonly ghosts: readonly Fruit[];
}

/** Runs from 0 to 1, and a little past it on the way. */
const spring = (age: number) => 1 + 3.2 * (age - 1) ** 3 + 2.2 * (age - 1) ** 2;

/** The height at which a fruit dropped from the hand would first touch something. */
function landing({ x, radius }: Hand, fruits: Iterable<Fruit>): number {
  let height = radius;
  for (const fruit of fruits) {
    const clearance = (radius + fruit.radius) ** 2 - (fruit.x - x) ** 2;
    if (clearance > 0 && fruit.ay === 0) height = Math.max(height, fruit.y + Math.sqrt(clearance));
  }
  return height;
}

export class Jar {
  readonly surface = new Surface("fruit-jar", "A board of fruit");
  readonly #effects = new Effects();
  readonly #merges = new Map<number, { at: number; gone: Fruit | undefined }>();
  #pictures = new Album<string>(0);
  #dangerSince: number | null = null;

  /** Starts the animation of `grown` swallowing `gone`. */
  swell(grown: Fruit, gone: Fruit | undefined): void {
    this.#merges.set(grown.id, { at: performance.now(), gone });
  }

  celebrate(grown: Fruit): void {
    const { radius, tier } = grown;
    const [light, body] = varietyOf(tier - 1).inks;
    this.#effects.flash(grown, "#ffffffc0", radius * 1.5, 180);
    this.#effects.wave(grown, light, radius, radius * 1.4 + 1);
    this.#effects.sparks(grown, body, { count: 8 + tier, reach: radius * 1.5 + 2, size: 0.22, fall: 1.5 });
    this.#effects.label(grown, "#fff", 1 + tier / 12, `+${(tier * (tier + 1)) / 2}`);
  }

  draw({ board, fruits, hand, ghosts }: Contents, now: number): void {
    if (this.surface.fit()) this.#pictures = new Album(2 * TIERS + 1);
    const { canvas, pen, ratio } = this.surface;
    const view = { left: 0, bottom: canvas.height, scale: canvas.width / board.width };
    pen.drawImage(
      this.#pictures.get("back", () => this.#backdrop(board, view)),
      0,
      0,
    );
    if (hand) this.#hand(hand, board, landing(hand, fruits.values()), view);
    for (const [id, { at }] of this.#merges) if (now - at > SWELL_MS) this.#merges.delete(id);
    for (const fruit of fruits.values()) {
      const merge = this.#merges.get(fruit.id);
      const age = merge ? Math.max(0, now - merge.at) : SWELL_MS;
      if (merge?.gone && age < MELT_MS) {
        const { gone } = merge;
        const share = age / MELT_MS;
        const at = { x: gone.x + (fruit.x - gone.x) * share, y: gone.y + (fruit.y - gone.y) * share };
        this.#fruit({ ...gone, ...at }, view, 1 - share / 2);
      }
      this.#fruit(fruit, view, 0.65 + 0.35 * spring(age / SWELL_MS));
    }
    this.#dangerLine(board, fruits.values(), view, now);
    this.#effects.draw(pen, view, now);
    for (const fruit of ghosts) ghost(pen, ratio, project(view, fruit), fruit.radius * view.scale);
  }

  #backdrop(board: Board, view: Projection): HTMLCanvasElement {
    const { width, height } = this.surface.canvas;
    return picture(width, height, (pen) => {
      const dusk = pen.createLinearGradient(0, 0, 0, height);
      dusk.addColorStop(0, "#1d2140");
      dusk.addColorStop(1, "#3a2b52");
      box(pen, dusk, 0, 0, width, height);
      for (let stripe = 1; stripe < 9; stripe += 2) box(pen, "#ffffff05", (stripe * width) / 9, 0, width / 9, height);
      box(pen, "#0a0c1c70", 0, 0, width, view.bottom - board.line * view.scale);
    });
  }

  #fruit(fruit: Point & Pick<Fruit, "tier" | "radius" | "angle">, view: Projection, size: number): void {
    const [at, radius] = [project(view, fruit), fruit.radius * view.scale];
    const body = () => sprite(radius, REACH, (pen) => paintFruit(pen, fruit.tier));
    stamp(this.surface.pen, this.#pictures.get(`body ${fruit.tier}`, body), at, fruit.angle, size);
    stamp(
      this.surface.pen,
      this.#pictures.get(`gloss ${fruit.tier}`, () => glossOf(radius)),
      at,
      0,
      size,
    );
  }

  #hand({ x, radius, readiness }: Hand, board: Board, lands: number, view: Projection): void {
    const { pen, ratio } = this.surface;
    const foot = { x, y: Math.min(lands, board.line) - radius };
    pen.setLineDash([2 * ratio, 7 * ratio]);
    line(pen, "#ffffff80", 2 * ratio, project(view, { x, y: board.line - radius }), project(view, foot));
    pen.setLineDash([]);
    this.#fruit({ x, y: board.line, radius, tier: board.current, angle: 0 }, view, spring(readiness));
  }

  #dangerLine(board: Board, fruits: Iterable<Fruit>, view: Projection, now: number): void {
    const { canvas, pen, ratio } = this.surface;
    const threatens = ({ y, radius, vx, vy }: Fruit) => y + radius > NEAR * board.line && Math.hypot(vx, vy) < RESTING;
    this.#dangerSince = [...fruits].some(threatens) ? (this.#dangerSince ?? now) : null;
    const alarm = board.lost ? 1 : clamp((now - (this.#dangerSince ?? now)) / ALARM_AFTER_MS - 1, 0, 1);
    const { y } = project(view, { x: 0, y: board.line });
    const pulse = board.lost ? 1 : 0.6 + 0.4 * Math.sin(now / 110);
    if (alarm > 0) box(pen, `rgb(255 60 80 / ${0.25 * alarm * pulse})`, 0, 0, canvas.width, y);
    pen.setLineDash([9 * ratio, 7 * ratio]);
    line(pen, `rgb(255 96 112 / ${0.45 + 0.55 * alarm})`, (1.5 + alarm) * ratio, { x: 0, y }, { x: canvas.width, y });
    pen.setLineDash([]);
  }
}
