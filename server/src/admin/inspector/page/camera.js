// Where the world is seen from: straight on in 2D, and from an orbit in 3D.

/** @import { Quaternion, Vector } from "./types.d.ts" */

/** Nothing nearer than this share of the way to the centre is drawn. */
const NEAR = 0.02;
/** The distance to the centre, in heights of the picture there. */
const DISTANCE = 1.4;

/**
 * A body's point in the world.
 * @param {Vector} point
 * @param {Vector} position
 * @param {Quaternion} rotation
 * @returns {Vector}
 */
export function place([x, y, z], position, [i, j, k, w]) {
  const tx = 2 * (j * z - k * y);
  const ty = 2 * (k * x - i * z);
  const tz = 2 * (i * y - j * x);
  return [
    position[0] + x + w * tx + j * tz - k * ty,
    position[1] + y + w * ty + k * tx - i * tz,
    position[2] + z + w * tz + i * ty - j * tx,
  ];
}

export class Camera {
  is3d = false;
  /** @type {Vector} */
  centre = [0, 0, 0];
  /** The picture's height at the centre, in the world's units. */
  span = 20;
  width = 1;
  height = 1;
  /** Right, up and towards the viewer. @type {[Vector, Vector, Vector]} */
  #axes = [[1, 0, 0], [0, 1, 0], [0, 0, 1]];
  #yaw = 0;
  #pitch = 0;

  /**
   * @param {boolean} is3d
   * @param {readonly Vector[]} points
   */
  fit(is3d, points) {
    this.is3d = is3d;
    this.#yaw = 0;
    this.#pitch = 0;
    this.orbit(0, is3d ? 0.6 : 0);
    if (points.length === 0) return;
    const low = [0, 1, 2].map((axis) => points.reduce((least, point) => Math.min(least, point[axis]), Infinity));
    const high = [0, 1, 2].map((axis) => points.reduce((most, point) => Math.max(most, point[axis]), -Infinity));
    this.centre = [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2];
    const across = ((high[0] - low[0]) * this.height) / this.width;
    this.span = 1.15 * Math.max(across, high[1] - low[1], 0.8 * (high[2] - low[2]), 2);
  }

  /**
   * In radians.
   * @param {number} yaw
   * @param {number} pitch
   */
  orbit(yaw, pitch) {
    this.#yaw += yaw;
    this.#pitch = Math.max(-1.55, Math.min(1.55, this.#pitch + pitch));
    const [sinYaw, cosYaw] = [Math.sin(this.#yaw), Math.cos(this.#yaw)];
    const [sinPitch, cosPitch] = [Math.sin(this.#pitch), Math.cos(this.#pitch)];
    this.#axes = [
      [cosYaw, 0, -sinYaw],
      [-sinYaw * sinPitch, cosPitch, -cosYaw * sinPitch],
      [sinYaw * cosPitch, sinPitch, cosYaw * cosPitch],
    ];
  }

  /**
   * Drags the world by this many pixels.
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    const [right, up] = this.#axes;
    /** @param {number} axis */
    const moved = (axis) => this.centre[axis] + ((dy * up[axis] - dx * right[axis]) * this.span) / this.height;
    this.centre = [moved(0), moved(1), moved(2)];
  }

  /**
   * Right, up and depth. The centre's depth is 1, and so is every depth in 2D.
   * @param {Vector} point
   * @returns {Vector}
   */
  #seen(point) {
    const x = point[0] - this.centre[0];
    const y = point[1] - this.centre[1];
    const z = point[2] - this.centre[2];
    const [right, up, towards] = this.#axes;
    const nearer = this.is3d ? (x * towards[0] + y * towards[1] + z * towards[2]) / (DISTANCE * this.span) : 0;
    return [x * right[0] + z * right[2], x * up[0] + y * up[1] + z * up[2], 1 - nearer];
  }

  /**
   * @param {Vector} seen
   * @returns {[number, number]}
   */
  #pixel([right, up, depth]) {
    const scale = this.height / this.span / depth;
    return [this.width / 2 + right * scale, this.height / 2 - up * scale];
  }

  /**
   * Null for a point behind the viewer.
   * @param {Vector} point
   */
  project(point) {
    const seen = this.#seen(point);
    return seen[2] < NEAR ? null : this.#pixel(seen);
  }

  /**
   * Adds the part of a line that is in front of the viewer.
   * @param {Path2D} path
   * @param {Vector} from
   * @param {Vector} to
   */
  trace(path, from, to) {
    let near = this.#seen(from);
    let far = this.#seen(to);
    if (near[2] > far[2]) [near, far] = [far, near];
    if (far[2] < NEAR) return;
    if (near[2] < NEAR) {
      const share = (NEAR - near[2]) / (far[2] - near[2]);
      near = [near[0] + (far[0] - near[0]) * share, near[1] + (far[1] - near[1]) * share, NEAR];
    }
    path.moveTo(...this.#pixel(near));
    path.lineTo(...this.#pixel(far));
  }
}
