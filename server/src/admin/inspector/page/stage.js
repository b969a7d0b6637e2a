// The picture of the world: colliders where the client draws them, and their ghosts where the server has them.

/** @import { Client, Collider, Entity, Line, Picture, Quaternion, Vector } from "./types.d.ts" */

import { Camera, place } from "./camera.js";
import { find, freshPen, make, swatch } from "./dom.js";

/** From the bottom layer to the top. */
const COLOURS = {
  ghost: "#ff6fb1a0",
  level: "#6c7a96",
  unseen: "#7d3434",
  asleep: "#4a78d8",
  sensor: "#b48cff",
  awake: "#e6ebf5",
  predicted: "#4fe08a",
  joint: "#35d0e0",
  chosen: "#ffd23f",
};
/** Of a shape with more, only some are drawn. */
const MAX_LINES = 20_000;
/** A half-space's lines reach farther, and are left out when the picture is fitted. */
const MAX_FITTED = 5000;
const PICK_PIXELS = 30;
const MARK_PIXELS = 4;

/** @typedef {keyof typeof COLOURS} Look */

export class Stage {
  /** The id of the entity that is looked at. @type {number | null} */
  chosen = null;
  #canvas = find("#stage", HTMLCanvasElement);
  #follow = find("#follow", HTMLInputElement);
  #camera = new Camera();
  #isFitted = false;
  /** @type {Map<string, Line[]>} */
  #shapes = new Map();
  /** Where each entity was last drawn. @type {Map<number, [number, number]>} */
  #pixels = new Map();
  /** @type {[number, number]} */
  #pointer = [0, 0];

  constructor() {
    const legend = Object.entries(COLOURS).map(([look, colour]) => make("li", swatch(colour), look));
    find("#legend", HTMLElement).append(...legend);
    find("#fit", HTMLButtonElement).onclick = () => this.refit();
    let dragged = 0;
    this.#canvas.onpointerdown = ({ pointerId }) => {
      dragged = 0;
      this.#canvas.setPointerCapture(pointerId);
    };
    this.#canvas.onpointermove = ({ buttons, shiftKey, movementX, movementY, offsetX, offsetY }) => {
      this.#pointer = [offsetX, offsetY];
      if (buttons === 0) return;
      dragged += Math.hypot(movementX, movementY);
      if (this.#camera.is3d && !shiftKey) this.#camera.orbit(-movementX / 200, movementY / 200);
      else this.#camera.pan(movementX, movementY);
    };
    this.#canvas.onclick = ({ offsetX, offsetY }) => {
      if (dragged < MARK_PIXELS) this.#pick(offsetX, offsetY);
    };
    this.#canvas.onwheel = (event) => {
      event.preventDefault();
      this.#camera.span *= 1.15 ** Math.sign(event.deltaY);
    };
  }

  refit() {
    this.#isFitted = false;
  }

  /**
   * The angle from an entity to the pointer; null if it is not on screen.
   * @param {number | undefined} id
   */
  aimFrom(id) {
    const from = id === undefined ? undefined : this.#pixels.get(id);
    return from ? Math.atan2(from[1] - this.#pointer[1], this.#pointer[0] - from[0]) : null;
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #pick(x, y) {
    let nearest = PICK_PIXELS;
    this.chosen = null;
    for (const [id, pixel] of this.#pixels) {
      const distance = Math.hypot(pixel[0] - x, pixel[1] - y);
      if (distance < nearest) {
        nearest = distance;
        this.chosen = id;
      }
    }
  }

  /**
   * Without a client, all is drawn where the server has it.
   * @param {Picture} picture
   * @param {Client | null} client
   */
  draw(picture, client) {
    const kept = picture.colliders.map(({ shape }) => /** @type {const} */ ([shape, picture.shapes[shape] ?? this.#shapes.get(shape) ?? []]));
    this.#shapes = new Map(kept);
    const drawn = new Map((client ?? picture).entities.map((entity) => [entity.id, entity]));
    this.#aim(picture, drawn);

    const paths = /** @type {Record<Look, Path2D>} */ (Object.fromEntries(Object.keys(COLOURS).map((look) => [look, new Path2D()])));
    const predicted = new Set(client?.predicted);
    const published = new Set(picture.entities.map(({ id }) => id));
    /** @type {(id: number | null, usual: Look) => Path2D} */
    const pathOf = (id, usual) => {
      if (id === null) return paths[usual];
      if (id === this.chosen) return paths.chosen;
      if (picture.seen && published.has(id) && !(id in picture.seen)) return paths.unseen;
      return predicted.has(id) && usual !== "asleep" ? paths.predicted : paths[usual];
    };

    for (const collider of picture.colliders) {
      const { entity: id, shape, position, rotation } = collider;
      const path = pathOf(id, usualLook(collider));
      if (!client || id === null || !published.has(id)) {
        this.#outline(path, shape, position, rotation);
        continue;
      }
      const entity = drawn.get(id);
      if (entity) this.#outline(path, shape, entity.position ?? position, entity.rotation ?? rotation);
      // A body at rest is where its ghost is.
      if (!entity || collider.motion === "awake") this.#outline(path === paths.unseen ? path : paths.ghost, shape, position, rotation);
    }
    for (const [from, to] of picture.joints) this.#camera.trace(paths.joint, from, to);

    const bodies = new Set(picture.colliders.map(({ entity }) => entity));
    for (const entity of drawn.values()) {
      if (!bodies.has(entity.id)) this.#mark(pathOf(entity.id, "awake"), entity);
    }
    for (const entity of client ? picture.entities : []) {
      if (!bodies.has(entity.id)) this.#mark(paths.ghost, entity);
    }

    const pen = freshPen(this.#canvas);
    for (const [look, colour] of Object.entries(COLOURS)) {
      pen.strokeStyle = colour;
      pen.stroke(paths[/** @type {Look} */ (look)]);
    }
  }

  /**
   * @param {Picture} picture
   * @param {Map<number, Entity>} drawn
   */
  #aim(picture, drawn) {
    this.#camera.width = this.#canvas.clientWidth;
    this.#camera.height = this.#canvas.clientHeight;
    if (!this.#isFitted) {
      const corners = picture.colliders.flatMap(({ shape, position, rotation }) =>
        (this.#shapes.get(shape) ?? []).map(([from]) => place(from, position, rotation)),
      );
      const places = picture.entities.flatMap(({ position }) => (position ? [position] : []));
      const points = [...corners, ...places].filter((point) => Math.hypot(...point) < MAX_FITTED);
      this.#camera.fit(picture.is3d, points);
      this.#isFitted = points.length > 0;
    }
    const followed = this.#follow.checked && this.chosen !== null && drawn.get(this.chosen)?.position;
    if (followed) this.#camera.centre = followed;
    this.#pixels.clear();
    for (const { id, position } of [...picture.entities, ...drawn.values()]) {
      const pixel = position && this.#camera.project(position);
      if (pixel) this.#pixels.set(id, pixel);
    }
  }

  /**
   * @param {Path2D} path
   * @param {string} shape
   * @param {Vector} position
   * @param {Quaternion} rotation
   */
  #outline(path, shape, position, rotation) {
    const lines = this.#shapes.get(shape) ?? [];
    const stride = Math.ceil(lines.length / MAX_LINES);
    for (let index = 0; index < lines.length; index += stride) {
      const [from, to] = lines[index];
      this.#camera.trace(path, place(from, position, rotation), place(to, position, rotation));
    }
  }

  /**
   * A cross, for an entity without a collider.
   * @param {Path2D} path
   * @param {Entity} entity
   */
  #mark(path, { position }) {
    const pixel = position && this.#camera.project(position);
    if (!pixel) return;
    const [x, y] = pixel;
    path.moveTo(x - MARK_PIXELS, y);
    path.lineTo(x + MARK_PIXELS, y);
    path.moveTo(x, y - MARK_PIXELS);
    path.lineTo(x, y + MARK_PIXELS);
  }
}

/**
 * @param {Collider} collider
 * @returns {Look}
 */
function usualLook({ isSensor, motion }) {
  if (isSensor) return "sensor";
  return motion === "fixed" ? "level" : motion;
}
