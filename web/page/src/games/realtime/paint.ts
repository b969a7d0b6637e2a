// The strokes that the games' art is made of, and the offscreen canvases that keep it.

export type Pen = CanvasRenderingContext2D;
export type Ink = string | CanvasGradient;

export interface Point {
  readonly x: number;
  readonly y: number;
}

/** Puts a point in metres, with y up, at pixel (`left` + x × `scale`, `bottom` − y × `scale`). */
export interface Projection {
  readonly left: number;
  readonly bottom: number;
  readonly scale: number;
}

export const TAU = 2 * Math.PI;
export const FONT = "system-ui, sans-serif";

export function clamp(value: number, low: number, high: number): number {
  return Math.min(Math.max(value, low), high);
}

export function project({ left, bottom, scale }: Projection, { x, y }: Point): Point {
  return { x: left + x * scale, y: bottom - y * scale };
}

export function penOf(canvas: HTMLCanvasElement, settings?: CanvasRenderingContext2DSettings): Pen {
  const pen = canvas.getContext("2d", settings);
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

export function picture(width: number, height: number, paint: (pen: Pen) => void): HTMLCanvasElement {
  const canvas = document.createElement("canvas");
  canvas.width = Math.max(1, Math.ceil(width));
  canvas.height = Math.max(1, Math.ceil(height));
  paint(penOf(canvas));
  return canvas;
}

/** A square picture, painted around its middle in units of `radius` pixels, out to `reach` units. */
export function sprite(radius: number, reach: number, paint: (pen: Pen) => void): HTMLCanvasElement {
  const half = Math.ceil(radius * reach);
  return picture(2 * half, 2 * half, (pen) => {
    pen.setTransform(radius, 0, 0, radius, half, half);
    pen.lineCap = "round";
    pen.lineJoin = "round";
    paint(pen);
  });
}

/** Draws a picture with its middle at a pixel, turned anticlockwise. */
export function stamp(pen: Pen, image: HTMLCanvasElement, at: Point, angle = 0, size = 1): void {
  const [cos, sin] = [Math.cos(angle) * size, Math.sin(angle) * size];
  pen.setTransform(cos, -sin, sin, cos, at.x, at.y);
  pen.drawImage(image, -image.width / 2, -image.height / 2);
  pen.resetTransform();
}

export function box(pen: Pen, ink: Ink, x: number, y: number, width: number, height: number): void {
  pen.fillStyle = ink;
  pen.fillRect(x, y, width, height);
}

export function oval(pen: Pen, ink: Ink, x: number, y: number, rx: number, ry = rx, tilt = 0): void {
  pen.fillStyle = ink;
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, tilt, 0, TAU);
  pen.fill();
}

export function ring(pen: Pen, ink: Ink, width: number, at: Point, radius: number, from = 0, to = TAU): void {
  pen.strokeStyle = ink;
  pen.lineWidth = width;
  pen.beginPath();
  pen.arc(at.x, at.y, radius, from, to);
  pen.stroke();
}

export function line(pen: Pen, ink: Ink, width: number, from: Point, to: Point): void {
  pen.strokeStyle = ink;
  pen.lineWidth = width;
  pen.beginPath();
  pen.moveTo(from.x, from.y);
  pen.lineTo(to.x, to.y);
  pen.stroke();
}

/** Fills an SVG path or, given a width, strokes it. */
export function shape(pen: Pen, ink: Ink, path: string, width?: number): void {
  if (width === undefined) {
    pen.fillStyle = ink;
    pen.fill(new Path2D(path));
  } else {
    pen.strokeStyle = ink;
    pen.lineWidth = width;
    pen.stroke(new Path2D(path));
  }
}

/** Text with a dark rim, centred on a point, that reads on any ground. */
export function caption(pen: Pen, ink: Ink, size: number, at: Point, text: string): void {
  pen.font = `700 ${size}px ${FONT}`;
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  pen.lineJoin = "round";
  pen.lineWidth = size / 4;
  pen.strokeStyle = "#0a0e16cc";
  pen.strokeText(text, at.x, at.y);
  pen.fillStyle = ink;
  pen.fillText(text, at.x, at.y);
}

/** Marks where the server has an entity. */
export function ghost(pen: Pen, ratio: number, at: Point, radius: number): void {
  pen.setLineDash([4 * ratio, 3 * ratio]);
  ring(pen, "#ffffffd0", 1.5 * ratio, at, radius);
  pen.setLineDash([]);
}

/** Keeps up to `capacity` pictures, and forgets the one that has gone unused for longest. */
export class Album<Key> {
  readonly #pictures = new Map<Key, HTMLCanvasElement>();
  readonly #capacity: number;

  constructor(capacity: number) {
    this.#capacity = capacity;
  }

  get(key: Key, paint: () => HTMLCanvasElement): HTMLCanvasElement {
    const found = this.#pictures.get(key) ?? paint();
    this.#pictures.delete(key);
    this.#pictures.set(key, found);
    if (this.#pictures.size > this.#capacity) {
      const oldest = this.#pictures.keys().next();
      if (!oldest.done) this.#pictures.delete(oldest.value);
    }
    return found;
  }
}
