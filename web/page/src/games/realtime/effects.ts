// Short-lived sparks, shock waves and floating numbers, placed in a game's own metres.

import { caption, oval, type Pen, type Point, type Projection, project, ring, TAU } from "./paint";

const MAX_EFFECTS = 400;

interface Effect {
  readonly born: number;
  readonly lifeMs: number;
  /** `age` runs from 0 to 1. */
  draw(pen: Pen, view: Projection, age: number): void;
}

const easeOut = (age: number) => 1 - (1 - age) ** 3;

export class Effects {
  #live: Effect[] = [];

  #add(lifeMs: number, draw: Effect["draw"]): void {
    if (this.#live.length < MAX_EFFECTS) this.#live.push({ born: performance.now(), lifeMs, draw });
  }

  /** Throws drops of radius `size` as far as `reach`. They sink by `fall` on the way. */
  sparks(at: Point, ink: string, spray: { count: number; reach: number; size: number; fall?: number }): void {
    for (let spark = 0; spark < spray.count; spark++) {
      const [angle, reach] = [Math.random() * TAU, spray.reach * (0.5 + Math.random() / 2)];
      const size = spray.size * (0.5 + Math.random());
      this.#add(350 + 350 * Math.random(), (pen, view, age) => {
        const { x, y } = project(view, {
          x: at.x + Math.cos(angle) * reach * easeOut(age),
          y: at.y + Math.sin(angle) * reach * easeOut(age) - (spray.fall ?? 0) * age * age,
        });
        oval(pen, ink, x, y, size * (1 - age * 0.7) * view.scale);
      });
    }
  }

  wave(at: Point, ink: string, from: number, to: number): void {
    this.#add(450, (pen, view, age) => {
      const width = Math.abs(to - from) * 0.08 * (1 - age) * view.scale + 1;
      ring(pen, ink, width, project(view, at), (from + (to - from) * easeOut(age)) * view.scale);
    });
  }

  flash(at: Point, ink: `#${string}`, radius: number, lifeMs: number): void {
    this.#add(lifeMs, (pen, view, age) => {
      const { x, y } = project(view, at);
      const reach = radius * (0.5 + easeOut(age) / 2) * view.scale;
      const glow = pen.createRadialGradient(x, y, reach / 3, x, y, reach);
      glow.addColorStop(0, ink);
      glow.addColorStop(1, `${ink.slice(0, 7)}00`);
      oval(pen, glow, x, y, reach);
    });
  }

  label(at: Point, ink: string, size: number, text: string): void {
    this.#add(900, (pen, view, age) => {
      const risen = project(view, { x: at.x, y: at.y + 2 * size * easeOut(age) });
      caption(pen, ink, Math.round(size * view.scale), risen, text);
    });
  }

  draw(pen: Pen, view: Projection, now: number): void {
    this.#live = this.#live.filter(({ born, lifeMs }) => now - born < lifeMs);
    for (const effect of this.#live) {
      const age = Math.max(0, now - effect.born) / effect.lifeMs;
      pen.globalAlpha = 1 - age * age;
      effect.draw(pen, view, age);
    }
    pen.globalAlpha = 1;
  }
}
