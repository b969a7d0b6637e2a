// The keyboard, and the loop of frames.

import { room, showStatus } from "./join.js";
import type { Entity } from "./schema.js";
import type { Drawn } from "./tickwire/index.js";

const held = new Set<string>();
addEventListener("keydown", (event) => {
  held.add(event.code);
  if (event.code.startsWith("Arrow") || event.code === "Space") event.preventDefault();
});
addEventListener("keyup", (event) => held.delete(event.code));
addEventListener("blur", () => held.clear());

export function isDown(key: string): boolean {
  return held.has(key);
}

/** -1, 0 or 1. */
export function axis(less: string, more: string): number {
  return Number(isDown(more)) - Number(isDown(less));
}

/** On each frame: reads the controls, and draws the player's surroundings as predicted and the rest as interpolated. */
export function play(steer: () => void, draw: (entities: readonly Drawn<Entity>[]) => void): void {
  requestAnimationFrame(function frame() {
    steer();
    const entities = room.entities();
    draw(entities);
    const own = entities.find(({ seat }) => seat === room.seat);
    showStatus(own?.kind === "player" ? `Get the coin with the arrow keys. Coins: ${own.coins}` : "Joining");
    requestAnimationFrame(frame);
  });
}
