// The keyboard and the mouse, as the game's input.

import type { Camera, Point } from "./camera.js";
import type { Input } from "./schema.js";

const LEFT_BUTTON = "Mouse0";
const RIGHT_BUTTON = "Mouse2";

export class Controls {
  /** Keys by their code, and mouse buttons. */
  readonly #held = new Set<string>();
  /** Those that went down since the last read, so that a tap between two frames counts. */
  readonly #pressed = new Set<string>();
  #pointer: Point | null = null;

  constructor(canvas: HTMLCanvasElement) {
    addEventListener("keydown", (event) => this.#press(event.code));
    addEventListener("keyup", (event) => this.#held.delete(event.code));
    canvas.addEventListener("mousedown", (event) => this.#press(`Mouse${event.button}`));
    addEventListener("mouseup", (event) => this.#held.delete(`Mouse${event.button}`));
    addEventListener("mousemove", (event) => (this.#pointer = { x: event.clientX, y: event.clientY }));
    addEventListener("blur", () => this.#held.clear());
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  /** Call it once per frame: the aim changes when the hero moves, even if the mouse does not. */
  read(hero: Point, camera: Camera): Input {
    const target = this.#pointer && camera.toWorld(this.#pointer);
    const input = {
      run: Number(this.#isDown("KeyD", "ArrowRight")) - Number(this.#isDown("KeyA", "ArrowLeft")),
      aim: target ? Math.atan2(target.y - hero.y, target.x - hero.x) : 0,
      jump: this.#isDown("KeyW", "ArrowUp", "Space"),
      hook: this.#isDown(RIGHT_BUTTON, "ShiftLeft", "ShiftRight"),
      fire: this.#isDown(LEFT_BUTTON),
    };
    this.#pressed.clear();
    return input;
  }

  #press(code: string): void {
    this.#held.add(code);
    this.#pressed.add(code);
  }

  #isDown(...codes: string[]): boolean {
    return codes.some((code) => this.#held.has(code) || this.#pressed.has(code));
  }
}
