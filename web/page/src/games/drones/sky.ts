// Draws what flies: drones with their names and hit points, bullets, and the server's ghosts.

import type { Seat } from "tickwire";
import {
  Album,
  box,
  caption,
  clamp,
  FONT,
  ghost,
  line,
  oval,
  type Pen,
  type Point,
  type Projection,
  picture,
  project,
  ring,
  shape,
  sprite,
  stamp,
} from "../realtime/paint";
import type { Surface } from "../realtime/surface";
import { colour, type Scene } from "./scene";
import type { Bullet, Drone, Entity, Options } from "./schema";

const ROTORS = [-0.62, 0.62].flatMap((x) => [-0.62, 0.62].map((y) => ({ x, y })));
const ROTOR_RADIUS = 0.46;
const ROTOR_PHASES = 3;
const ARMS = "M-.62-.62L.62.62M-.62.62L.62-.62";
const HULL = "M1.02 0Q.55-.42-.1-.4L-.62-.26V.26L-.1.4Q.55.42 1.02 0Z";
const MAX_NAME_PIXELS = 130;

function paintDrone(pen: Pen, hue: number, phase: number): void {
  shape(pen, "#0d121b", ARMS, 0.3);
  shape(pen, "#8793a8", ARMS, 0.14);
  for (const rotor of ROTORS) {
    const angle = (phase * Math.PI * Math.sign(rotor.x * rotor.y)) / ROTOR_PHASES;
    const [x, y] = [Math.cos(angle) * 0.36, Math.sin(angle) * 0.36];
    oval(pen, "#0d121bb0", rotor.x, rotor.y, ROTOR_RADIUS);
    line(pen, "#e6edf8b0", 0.11, { x: rotor.x - x, y: rotor.y - y }, { x: rotor.x + x, y: rotor.y + y });
    ring(pen, colour(hue, rotor.x > 0 ? 66 : 46), 0.11, rotor, ROTOR_RADIUS);
  }
  shape(pen, "#0d121b", HULL, 0.14);
  shape(pen, colour(hue, 58), HULL);
  oval(pen, "#ffffff40", -0.1, 0, 0.4, 0.1);
  oval(pen, "#f4fbff", 0.48, 0, 0.22, 0.14);
}

function paintShadow(pen: Pen): void {
  pen.globalAlpha = 0.28;
  pen.beginPath();
  for (const { x, y } of ROTORS) pen.roundRect(x - 0.45, y - 0.45, 0.9, 0.9, 0.45);
  pen.roundRect(-0.6, -0.35, 1.5, 0.7, 0.35);
  pen.fill();
}

/** Good for one size of the surface and one scale. */
export class Sky {
  readonly #surface: Surface;
  readonly #options: Options;
  /** A drone's radius in pixels. */
  readonly #radius: number;
  readonly #shadow: HTMLCanvasElement;
  readonly #bodies = new Album<number>(360 * ROTOR_PHASES);
  readonly #names = new Album<string>(256);

  constructor(surface: Surface, options: Options, scale: number) {
    this.#surface = surface;
    this.#options = options;
    this.#radius = options.radius * scale;
    this.#shadow = sprite(this.#radius, 1.2, paintShadow);
  }

  /** `tick` turns the rotors, so that they stand still in a paused replay. */
  draw(scene: Scene, view: Projection, own: Seat | null, tick: number): void {
    const { pen, ratio } = this.#surface;
    const radius = this.#radius;
    const drones = [...this.#inSight(scene.drones.values(), view)];
    for (const [drone, { x, y }] of drones) {
      stamp(pen, this.#shadow, { x: x + 0.7 * radius, y: y + radius }, drone.heading, 0.9);
    }
    for (const [bullet, at] of this.#inSight(scene.bullets.values(), view)) {
      this.#bullet(bullet, at, scene.scores.get(bullet.seat ?? -1)?.hue);
    }
    const phase = Math.floor(Math.abs(tick) / 2) % ROTOR_PHASES;
    for (const [drone, at] of drones) {
      if (drone.id === own) this.#sights(drone, at);
      const paint = () => sprite(radius, 1.2, (pen) => paintDrone(pen, drone.hue, phase));
      stamp(pen, this.#bodies.get(drone.hue * ROTOR_PHASES + phase, paint), at, drone.heading);
    }
    for (const [drone, { x, y }] of drones) {
      const [width, top] = [2.4 * radius, y - 1.6 * radius - 4 * ratio];
      const health = clamp(drone.hp / this.#options.hp, 0, 1);
      box(pen, "#0a0e16cc", x - width / 2 - ratio, top - ratio, width + 2 * ratio, 5 * ratio);
      box(pen, colour(Math.round(130 * health), 55), x - width / 2, top, width * health, 3 * ratio);
      stamp(pen, this.#name(drone, drone.id === own), { x, y: top - 10 * ratio });
    }
  }

  ghosts(entities: readonly Entity[], view: Projection): void {
    const flying = entities.filter((entity) => entity.kind === "drone" || entity.kind === "bullet");
    for (const [{ kind }, at] of this.#inSight(flying, view)) {
      ghost(this.#surface.pen, this.#surface.ratio, at, this.#radius * (kind === "drone" ? 1.1 : 0.3));
    }
  }

  *#inSight<T extends Point>(things: Iterable<T>, view: Projection): Generator<[T, Point]> {
    const { canvas, ratio } = this.#surface;
    const margin = MAX_NAME_PIXELS * ratio;
    for (const thing of things) {
      const at = project(view, thing);
      if (at.x > -margin && at.y > -margin && at.x < canvas.width + margin && at.y < canvas.height + margin) {
        yield [thing, at];
      }
    }
  }

  #bullet({ vx, vy }: Bullet, at: Point, hue: number | undefined): void {
    const { pen } = this.#surface;
    const unit = this.#radius / (Math.hypot(vx, vy) || 1);
    const behind = (radii: number) => ({ x: at.x - vx * unit * radii, y: at.y + vy * unit * radii });
    pen.lineCap = "round";
    pen.globalAlpha = 0.3;
    line(pen, colour(hue), 0.5 * this.#radius, behind(1.7), at);
    pen.globalAlpha = 1;
    line(pen, colour(hue), 0.28 * this.#radius, behind(0.9), at);
    line(pen, "#fff", 0.16 * this.#radius, behind(0.35), at);
    pen.lineCap = "butt";
  }

  /** Dots along the line of fire, which also tell the player's drone from the others. */
  #sights({ heading }: Drone, at: Point): void {
    const { pen, ratio } = this.#surface;
    ring(pen, "#ffffff38", 1.5 * ratio, at, 1.55 * this.#radius);
    for (let radii = 3; radii < 14; radii += 2) {
      const [x, y] = [Math.cos(heading) * radii * this.#radius, Math.sin(heading) * radii * this.#radius];
      oval(pen, `rgb(255 255 255 / ${60 - 4 * radii}%)`, at.x + x, at.y - y, 1.6 * ratio);
    }
  }

  #name({ name, hue }: Drone, isOwn: boolean): HTMLCanvasElement {
    return this.#names.get(`${hue} ${isOwn} ${name}`, () => {
      const { pen, ratio } = this.#surface;
      const [size, letters] = [11 * ratio, [...name]];
      pen.font = `700 ${size}px ${FONT}`;
      let text = name;
      while (pen.measureText(text).width > MAX_NAME_PIXELS * ratio && letters.pop()) text = `${letters.join("")}…`;
      return picture(pen.measureText(text).width + size, 1.6 * size, (label) => {
        const middle = { x: label.canvas.width / 2, y: label.canvas.height / 2 };
        caption(label, isOwn ? "#fff" : colour(hue, 80), size, middle, text);
      });
    });
  }
}
