// A camera that follows the hero along the level. It always shows the level's whole height.

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** In metres: the level, and some of its floor and ceiling. */
const VIEW_HEIGHT = 19;
const CENTRE_Y = 6.5;
/** The time in which the camera makes up about two thirds of its distance from the hero. */
const LAG_MS = 120;
/** A hero this far away has respawned, and the camera cuts to it. */
const CUT_DISTANCE = 10;

export class Camera {
  readonly #canvas: HTMLCanvasElement;
  #x = 0;
  #movedAt = 0;

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
  }

  follow(target: Point, time: number): void {
    const way = target.x - this.#x;
    const share = Math.abs(way) > CUT_DISTANCE ? 1 : 1 - Math.exp((this.#movedAt - time) / LAG_MS);
    this.#x += way * share;
    this.#movedAt = time;
  }

  /** Clears the canvas, and makes the pen draw in metres with y up. */
  beginFrame(pen: CanvasRenderingContext2D): void {
    const canvas = this.#canvas;
    const width = Math.round(canvas.clientWidth * devicePixelRatio);
    const height = Math.round(canvas.clientHeight * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height) {
      canvas.width = width;
      canvas.height = height;
    }
    pen.reset();
    pen.translate(width / 2, height / 2);
    pen.scale(height / VIEW_HEIGHT, -height / VIEW_HEIGHT);
    pen.translate(-this.#x, -CENTRE_Y);
  }

  /** The place in the level under a point of the canvas, which is in CSS pixels. */
  toWorld(point: Point): Point {
    const { clientWidth, clientHeight } = this.#canvas;
    const metresPerPixel = VIEW_HEIGHT / Math.max(1, clientHeight);
    return {
      x: this.#x + (point.x - clientWidth / 2) * metresPerPixel,
      y: CENTRE_Y - (point.y - clientHeight / 2) * metresPerPixel,
    };
  }
}
