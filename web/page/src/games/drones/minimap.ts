// The whole arena in small, with its drones and the part that is on screen.

import type { Seat } from "tickwire";
import { box, oval, type Point, type Projection, picture, project, ring } from "../realtime/paint";
import { Surface } from "../realtime/surface";
import { colour, reachOf, type Scene } from "./scene";

export class Minimap {
  readonly surface = new Surface("drones-minimap", "Map of the arena");
  #plan: { walls: number; view: Projection; image: HTMLCanvasElement } | null = null;

  /** `sight` is the middle and the size of the screen, in metres. */
  draw(scene: Scene, followed: Seat | null, sight: Point & { width: number; height: number }): void {
    if (this.surface.fit() || this.#plan?.walls !== scene.walls.length) this.#plan = this.#survey(scene);
    const { pen, ratio } = this.surface;
    const { view, image } = this.#plan;
    pen.drawImage(image, 0, 0);
    const middle = project(view, sight);
    const [width, height] = [sight.width * view.scale, sight.height * view.scale];
    box(pen, "#ffffff1c", middle.x - width / 2, middle.y - height / 2, width, height);
    for (const drone of scene.drones.values()) {
      const at = project(view, drone);
      if (drone.id === followed) {
        oval(pen, "#fff", at.x, at.y, 2.5 * ratio);
        ring(pen, colour(drone.hue), 1.5 * ratio, at, 4.5 * ratio);
      } else {
        box(pen, colour(drone.hue), at.x - 1.5 * ratio, at.y - 1.5 * ratio, 3 * ratio, 3 * ratio);
      }
    }
  }

  #survey({ walls }: Scene) {
    const side = this.surface.canvas.width;
    const view = { left: side / 2, bottom: side / 2, scale: side / 2 / reachOf(walls) };
    const image = picture(side, side, (pen) => {
      box(pen, "#111a21", 0, 0, side, side);
      for (const wall of walls) {
        const { x, y } = project(view, wall);
        const [width, height] = [Math.max(1, wall.width * view.scale), Math.max(1, wall.height * view.scale)];
        box(
          pen,
          Math.max(width, height) > side / 2 ? "#232c3b" : "#8494af",
          x - width / 2,
          y - height / 2,
          width,
          height,
        );
      }
    });
    return { walls: walls.length, view, image };
  }
}
