// Draws every entity that has an x and a y as a dot, with y up, in a frame that grows to hold them all.

import type { EntityBase, Seat } from "tickwire";
import { h } from "../../dom";

const PADDING = 32;

type Placed = EntityBase & { readonly x: number; readonly y: number };

function isPlaced(entity: EntityBase): entity is Placed {
  return "x" in entity && "y" in entity && Number.isFinite(entity.x) && Number.isFinite(entity.y);
}

export class Dots {
  readonly canvas = h("canvas", { class: "generic-dots", role: "img", "aria-label": "The game's entities" });
  readonly #seen = { left: Infinity, right: -Infinity, bottom: Infinity, top: -Infinity };

  draw(entities: readonly EntityBase[], ghosts: readonly EntityBase[], own: Seat | null): void {
    const { canvas } = this;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    const { clientWidth: width, clientHeight: height } = canvas;
    const [across, down] = [Math.round(width * devicePixelRatio), Math.round(height * devicePixelRatio)];
    if (canvas.width !== across || canvas.height !== down)
      Object.assign(canvas, { width: across, height: down });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.clearRect(0, 0, width, height);

    const placed = entities.filter(isPlaced);
    const seen = this.#seen;
    for (const { x, y } of placed) {
      [seen.left, seen.right] = [Math.min(seen.left, x - 1), Math.max(seen.right, x + 1)];
      [seen.bottom, seen.top] = [Math.min(seen.bottom, y - 1), Math.max(seen.top, y + 1)];
    }
    const scale = Math.min(
      (width - 2 * PADDING) / (seen.right - seen.left),
      (height - 2 * PADDING) / (seen.top - seen.bottom),
    );
    const trace = ({ x, y }: Placed, radius: number) => {
      pen.beginPath();
      pen.arc(
        width / 2 + (x - (seen.left + seen.right) / 2) * scale,
        height / 2 - (y - (seen.bottom + seen.top) / 2) * scale,
        radius,
        0,
        2 * Math.PI,
      );
    };
    for (const entity of placed) {
      pen.fillStyle =
        entity.seat === undefined ? "#8b9bab" : `hsl(${(40 + entity.seat * 137.5) % 360} 80% 65%)`;
      trace(entity, entity.seat === own ? 8 : 5);
      pen.fill();
    }
    pen.strokeStyle = "#fff8";
    for (const ghost of ghosts.filter(isPlaced)) {
      trace(ghost, 8);
      pen.stroke();
    }
  }
}
