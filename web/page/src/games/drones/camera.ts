// The camera, which keeps one drone in the middle of the screen.

import { clamp, type Point, type Projection } from "../realtime/paint";
import type { Surface } from "../realtime/surface";

/** The screen shows about the area of a square with this side, in drone radii. */
const SPAN = 54;
const GLIDE_MS = 130;
const SHAKE_MS = 110;
/** No drone flies this many metres in a frame, so it was launched anew or is another one. */
const LEAP = 8;

/** Pixels in a metre. */
export function scaleFor({ canvas, ratio }: Surface, radius: number): number {
  return (clamp(Math.sqrt(canvas.width * canvas.height) / ratio / SPAN, 11, 28) * ratio) / Math.sqrt(radius);
}

export class Camera {
  #target: Point | null = null;
  /** What is left of a glide. In flight it is zero, so that steering shows with no lag. */
  #lag: Point = { x: 0, y: 0 };
  #shake = 0;
  readonly #calm = matchMedia("(prefers-reduced-motion: reduce)");

  get centre(): Point {
    return { x: (this.#target?.x ?? 0) + this.#lag.x, y: (this.#target?.y ?? 0) + this.#lag.y };
  }

  /** Without a target it stays where it is. */
  follow(target: Point | undefined, elapsedMs: number): void {
    if (target) {
      const last = this.#target;
      if (last && !this.#calm.matches && Math.hypot(target.x - last.x, target.y - last.y) > LEAP) {
        this.#lag = { x: this.centre.x - target.x, y: this.centre.y - target.y };
      }
      this.#target = { x: target.x, y: target.y };
    }
    const left = Math.exp(-elapsedMs / GLIDE_MS);
    this.#lag = { x: this.#lag.x * left, y: this.#lag.y * left };
    this.#shake *= Math.exp(-elapsedMs / SHAKE_MS);
  }

  shake(metres: number): void {
    if (!this.#calm.matches) this.#shake = metres;
  }

  view({ canvas }: Surface, scale: number): Projection {
    const jolt = () => (2 * Math.random() - 1) * this.#shake;
    const { x, y } = this.centre;
    return {
      left: canvas.width / 2 - (x + jolt()) * scale,
      bottom: canvas.height / 2 + (y + jolt()) * scale,
      scale,
    };
  }
}
