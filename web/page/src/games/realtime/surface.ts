// A canvas whose pixels follow its size on the page and the screen's pixel ratio.

import { type Pen, penOf } from "./paint";

/** Finer pixels than this cost more to fill than they show. */
const MAX_RATIO = 2;

export class Surface {
  readonly canvas = document.createElement("canvas");
  readonly pen: Pen;
  /** Canvas pixels in a CSS pixel. */
  ratio = 0;
  #box = { width: 0, height: 0 };
  readonly #observer = new ResizeObserver(([entry]) => {
    if (entry) this.#box = entry.contentRect;
  });

  /** Its class must give it a size, or it would grow with its own pixels. */
  constructor(className: string, label: string) {
    this.canvas.className = className;
    this.canvas.role = "img";
    this.canvas.ariaLabel = label;
    this.pen = penOf(this.canvas, { alpha: false });
    this.#observer.observe(this.canvas);
  }

  /** Call it before drawing, because a change of size clears the canvas. Returns whether there was one. */
  fit(): boolean {
    // The observer reports only after a frame's drawing.
    if (this.ratio === 0) this.#box = { width: this.canvas.clientWidth, height: this.canvas.clientHeight };
    const ratio = Math.min(devicePixelRatio, MAX_RATIO);
    const width = Math.max(1, Math.round(this.#box.width * ratio));
    const height = Math.max(1, Math.round(this.#box.height * ratio));
    if (ratio === this.ratio && width === this.canvas.width && height === this.canvas.height) return false;
    this.ratio = ratio;
    this.canvas.width = width;
    this.canvas.height = height;
    return true;
  }

  destroy(): void {
    this.#observer.disconnect();
    this.canvas.remove();
  }
}
