// The sights and sounds of a fight. They follow from how one scene differs from the last, because
// a spectator is told of no hits, a replay has no events, and an event comes before its picture.

import type { Seat } from "tickwire";
import { Effects } from "../realtime/effects";
import type { Point } from "../realtime/paint";
import { type Note, play } from "../realtime/synth";
import type { Stage } from "../stage";
import type { Camera } from "./camera";
import { colour, type Scene } from "./scene";
import type { Drone, Options } from "./schema";
import type { Defeat, Drones, Hit } from "./types";

/** In metres from the camera. Nothing farther is heard, or worth its sparks. */
const EARSHOT = 60;
/** The most seats with which every drone is sent at any distance. */
const SMALL_ROOM = 64;

const SOUNDS = {
  shot: [{ wave: "square", hertz: [880, 160], seconds: 0.12, gain: 0.05 }],
  struck: [
    { wave: "noise", hertz: [3000, 400], seconds: 0.12, gain: 0.18 },
    { wave: "triangle", hertz: [220, 70], seconds: 0.15, gain: 0.2 },
  ],
  landed: [{ wave: "sine", hertz: [1500, 1900], seconds: 0.08, gain: 0.12 }],
  blast: [
    { wave: "noise", hertz: [1800, 60], seconds: 0.7, gain: 0.4 },
    { wave: "sine", hertz: [130, 35], seconds: 0.5, gain: 0.3 },
  ],
  kill: [
    { wave: "triangle", hertz: [660, 660], seconds: 0.12, gain: 0.14 },
    { wave: "triangle", hertz: [990, 990], seconds: 0.3, gain: 0.14, delay: 0.09 },
  ],
  launch: [{ wave: "triangle", hertz: [200, 800], seconds: 0.35, gain: 0.12 }],
} satisfies Record<string, Note[]>;

/** The defeats that the scores show. The victor is known only if just one player scored. */
export function defeatsBetween(before: Scene, after: Scene): Defeat[] {
  const gained = (count: "kills" | "deaths"): Seat[] =>
    [...after.scores]
      .filter(([seat, score]) => score[count] > (before.scores.get(seat)?.[count] ?? Infinity))
      .map(([seat]) => seat);
  const [victor = null, ...others] = gained("kills");
  return gained("deaths").map((who) => ({ who, by: others.length === 0 ? victor : null }));
}

export class Combat {
  readonly effects = new Effects();
  readonly #stage: Stage<Drones>;
  readonly #options: Options;
  readonly #camera: Camera;

  constructor(stage: Stage<Drones>, options: Options, camera: Camera) {
    this.#stage = stage;
    this.#options = options;
    this.#camera = camera;
  }

  compare(before: Scene, after: Scene): void {
    const { seats, interest_radius } = this.#options;
    // Beyond this, a drone that comes or goes may only have crossed the edge of what is sent.
    const sight = Math.min(EARSHOT, seats > SMALL_ROOM ? 0.7 * interest_radius : Infinity);
    const isNear = (drone: Drone) => drone.id === this.#stage.match.seat || this.#distance(drone) < sight;
    for (const [id, bullet] of after.bullets) {
      if (!before.bullets.has(id)) this.#sound(SOUNDS.shot, bullet);
    }
    for (const [seat, drone] of after.drones) {
      const was = before.drones.get(seat);
      if (!was && isNear(drone)) this.#launch(drone);
      else if (was && drone.hp < was.hp && isNear(drone)) this.#strike(drone);
    }
    for (const [seat, drone] of before.drones) {
      if (!after.drones.has(seat) && after.scores.has(seat) && isNear(drone)) this.#explode(drone);
    }
  }

  /** Tells the player that a shot of theirs has hit. */
  confirmHit({ who, damage }: Hit, scene: Scene): void {
    const target = scene.drones.get(who);
    if (target && damage > 0) this.effects.label(target, "#ffe08a", 1.1 * this.#options.radius, `−${damage}`);
    play(this.#stage.audio(), SOUNDS.landed);
  }

  confirmKill(): void {
    play(this.#stage.audio(), SOUNDS.kill);
  }

  #distance({ x, y }: Point): number {
    return Math.hypot(x - this.#camera.centre.x, y - this.#camera.centre.y);
  }

  #sound(notes: readonly Note[], at: Point): void {
    play(this.#stage.audio(), notes, Math.max(0, 1 - this.#distance(at) / EARSHOT) ** 4);
  }

  #launch(drone: Drone): void {
    this.effects.wave(drone, colour(drone.hue), 5 * this.#options.radius, this.#options.radius);
    if (drone.id === this.#stage.match.seat) play(this.#stage.audio(), SOUNDS.launch);
  }

  #strike(drone: Drone): void {
    const { radius } = this.#options;
    this.effects.flash(drone, "#ffffff", 2 * radius, 130);
    this.effects.sparks(drone, "#ffd98a", { count: 8, reach: 3 * radius, size: 0.14 * radius });
    this.#sound(SOUNDS.struck, drone);
    if (drone.id === this.#stage.match.seat) this.#camera.shake(0.5);
  }

  #explode(drone: Drone): void {
    const { radius } = this.#options;
    this.effects.flash(drone, "#0a0c10b0", 4.5 * radius, 1400);
    this.effects.flash(drone, "#ff7a24", 5 * radius, 450);
    this.effects.flash(drone, "#fff3c4", 3 * radius, 320);
    this.effects.wave(drone, "#ffd9a0", radius, 7 * radius);
    this.effects.sparks(drone, "#ffb347", { count: 16, reach: 7 * radius, size: 0.2 * radius });
    this.effects.sparks(drone, colour(drone.hue), { count: 12, reach: 5 * radius, size: 0.3 * radius });
    this.#sound(SOUNDS.blast, drone);
    if (drone.id === this.#stage.match.seat) this.#camera.shake(1.3);
  }
}
