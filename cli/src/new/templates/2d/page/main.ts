// Draws the field on a canvas. There is no netcode here: the client predicts by the game's own rules.

import { room } from "./join.js";
import { axis, play } from "./play.js";

const PIXELS_PER_METRE = 36;

const canvas = document.querySelector("main")!.appendChild(document.createElement("canvas"));
canvas.width = 24 * PIXELS_PER_METRE;
canvas.height = 14 * PIXELS_PER_METRE;
canvas.style.cssText = "max-width: 100%; background: #1d2738";
const pen = canvas.getContext("2d")!;

function disc(radius: number, colour: string): void {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(0, 0, radius, 0, 2 * Math.PI);
  pen.fill();
}

play(
  () => room.setInput({ x: axis("ArrowLeft", "ArrowRight"), y: axis("ArrowDown", "ArrowUp") }),
  (entities) => {
    pen.reset();
    for (const entity of entities) {
      pen.setTransform(PIXELS_PER_METRE, 0, 0, -PIXELS_PER_METRE, canvas.width / 2, canvas.height / 2);
      pen.translate(entity.x, entity.y);
      if (entity.kind === "player") disc(0.5, entity.seat === room.seat ? "#4fe08a" : "#4a9dff");
      if (entity.kind === "coin") disc(0.3, "#ffd23f");
      if (entity.kind === "crate") {
        pen.rotate(entity.angle);
        pen.fillStyle = "#a8794a";
        pen.fillRect(-0.5, -0.5, 1, 1);
      }
    }
  },
);
