// The drone shooter's view, for a player, a spectator or a replay.

import "./drones.css";
import type { Seat } from "tickwire";
import { h, setText } from "../../dom";
import { Surface } from "../realtime/surface";
import type { Mount, Stage, View } from "../stage";
import { Camera, scaleFor } from "./camera";
import { Cockpit } from "./cockpit";
import { Combat, defeatsBetween } from "./combat";
import { Feed, type Pilot } from "./feed";
import { Ground } from "./ground";
import { Minimap } from "./minimap";
import { type Scene, sceneOf } from "./scene";
import type { Options } from "./schema";
import { ranked, Scoreboard } from "./scoreboard";
import { Sky } from "./sky";
import type { Defeat, Drones } from "./types";

const SCORES_EVERY_MS = 200;
/** After a longer pause, such as a hidden tab's, what changed meanwhile is old news. */
const MAX_FRAME_MS = 1000;

class DronesView implements View {
  readonly #stage: Stage<Drones>;
  readonly #options: Options;
  readonly #ended = new AbortController();
  readonly #surface = new Surface("drones-arena", "The arena");
  readonly #camera = new Camera();
  readonly #minimap = new Minimap();
  readonly #feed = new Feed();
  readonly #notice = h("p", { class: "drones-notice", "data-testid": "respawn" });
  readonly #wound = h("div", { class: "drones-wound" });
  readonly #scoreboard: Scoreboard;
  readonly #combat: Combat;
  readonly #cockpit: Cockpit | null;
  readonly #element: HTMLElement;
  #art: { walls: number; scale: number; ground: Ground; sky: Sky } | null = null;
  #scene: Scene = sceneOf([]);
  #watched: Seat | null = null;
  #downed: { by: string; until: number } | null = null;
  #drawnAt = -Infinity;
  #scoredAt = -Infinity;

  constructor(stage: Stage<Drones>, options: Options) {
    const { signal } = this.#ended;
    this.#stage = stage;
    this.#options = options;
    this.#combat = new Combat(stage, options, this.#camera);
    this.#cockpit = stage.controls && new Cockpit(stage.controls, options, signal, (text) => stage.toast(text));
    const watch = (seat: Seat) => {
      this.#watched = seat;
    };
    this.#scoreboard = new Scoreboard(stage.controls ? null : watch);
    this.#element = h(
      "div",
      { class: "drones" },
      this.#surface.canvas,
      this.#wound,
      ...(this.#cockpit?.elements ?? []),
      this.#minimap.surface.canvas,
      h("div", { class: "drones-news" }, this.#scoreboard.element, this.#feed.element),
      this.#notice,
    );
    stage.root.append(this.#element);
    const stop = stage.match.on("event", ({ event, isNew }) => {
      if (isNew) this.#hear(event);
    });
    signal.addEventListener("abort", stop);
  }

  frame(now: number): void {
    const { match } = this.#stage;
    const [before, scene, elapsed] = [this.#scene, sceneOf(match.entities({ reuse: true })), now - this.#drawnAt];
    this.#scene = scene;
    this.#drawnAt = now;
    const followed = match.seat ?? this.#watch(scene);
    const drone = followed === null ? undefined : scene.drones.get(followed);
    this.#camera.follow(drone, elapsed);
    this.#cockpit?.update(drone);
    if (elapsed < MAX_FRAME_MS && before.walls.length > 0) {
      this.#combat.compare(before, scene);
      const isReplay = "duration" in match;
      if (isReplay) for (const defeat of defeatsBetween(before, scene)) this.#report(defeat);
    }
    this.#draw(scene, followed, now);
    setText(this.#notice, this.#cockpit && !drone ? this.#waiting(now) : "");
    if (now - this.#scoredAt > SCORES_EVERY_MS) {
      this.#scoredAt = now;
      this.#scoreboard.update(scene.scores, followed);
    }
  }

  destroy(): void {
    this.#ended.abort();
    this.#surface.destroy();
    this.#minimap.surface.destroy();
    this.#element.remove();
  }

  /** Whom a spectator follows: the leader at first, and again if the chosen pilot leaves. */
  #watch({ scores }: Scene): Seat | null {
    if (this.#watched === null || !scores.has(this.#watched)) this.#watched = ranked(scores)[0]?.[0] ?? null;
    return this.#watched;
  }

  #draw(scene: Scene, followed: Seat | null, now: number): void {
    const surface = this.#surface;
    if (surface.fit() || this.#art?.walls !== scene.walls.length) {
      const scale = scaleFor(surface, this.#options.radius);
      const [ground, sky] = [new Ground(surface, scene.walls), new Sky(surface, this.#options, scale)];
      this.#art = { walls: scene.walls.length, scale, ground, sky };
    }
    const { scale, ground, sky } = this.#art;
    const view = this.#camera.view(surface, scale);
    ground.draw(view);
    sky.draw(scene, view, followed, this.#stage.match.tick);
    this.#combat.effects.draw(surface.pen, view, now);
    sky.ghosts(this.#stage.ghosts() ?? [], view);
    const { width, height } = surface.canvas;
    this.#minimap.draw(scene, followed, { ...this.#camera.centre, width: width / scale, height: height / scale });
  }

  #waiting(now: number): string {
    if (!this.#downed) return "Launching…";
    const seconds = Math.ceil((this.#downed.until - now) / 1000);
    return `Downed by ${this.#downed.by}\n${seconds > 0 ? `Back in ${seconds}` : "Launching…"}`;
  }

  #hear(event: Drones["event"]): void {
    const { seat } = this.#stage.match;
    if ("defeat" in event) this.#report(event.defeat);
    if (!("hit" in event)) return;
    if (event.hit.by === seat) this.#combat.confirmHit(event.hit, this.#scene);
    if (event.hit.who === seat && event.hit.damage > 0) this.#wound.animate({ opacity: [1, 0] }, 450);
  }

  #report({ who, by }: Defeat): void {
    const { seat } = this.#stage.match;
    const victor = by === null ? null : this.#pilot(by);
    this.#feed.add(this.#pilot(who), victor, seat !== null && (seat === who || seat === by));
    if (!victor) return;
    if (by === seat) this.#combat.confirmKill();
    if (who === seat) {
      this.#downed = { by: victor.name, until: performance.now() + 1000 * this.#options.respawn_seconds };
    }
  }

  #pilot(seat: Seat): Pilot {
    const listed = () => this.#stage.match.players.find((player) => player.seat === seat);
    return this.#scene.scores.get(seat) ?? listed() ?? { name: `Pilot ${seat + 1}` };
  }
}

export const mount: Mount<Drones> = (stage) => {
  if (!stage.match.options) throw new Error("the drones view needs a match that has begun");
  // A replay's options are whatever its file says.
  const { radius } = stage.match.options;
  if (!(radius >= 0.5 && radius <= 2)) throw new Error(`a drone's radius is 0.5 to 2, not ${radius}`);
  return new DronesView(stage, stage.match.options);
};
