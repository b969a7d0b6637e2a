// One frame's entities, sorted by kind.

import type { Seat } from "tickwire";
import type { Bullet, Drone, Entity, Score, Wall } from "./schema";

export interface Scene {
  readonly drones: Map<Seat, Drone>;
  readonly scores: Map<Seat, Score>;
  readonly bullets: Map<number, Bullet>;
  readonly walls: Wall[];
}

export function sceneOf(entities: readonly Entity[]): Scene {
  const scene: Scene = { drones: new Map(), scores: new Map(), bullets: new Map(), walls: [] };
  for (const entity of entities) {
    if (entity.kind === "drone") scene.drones.set(entity.id, entity);
    else if (entity.kind === "bullet") scene.bullets.set(entity.id, entity);
    else if (entity.kind === "wall") scene.walls.push(entity);
    else if (entity.seat !== undefined) scene.scores.set(entity.seat, entity);
  }
  return scene;
}

/** How far the outer walls reach from the middle. */
export function reachOf(walls: readonly Wall[]): number {
  return walls.reduce((reach, wall) => Math.max(reach, Math.abs(wall.x) + wall.width / 2), 1);
}

export function colour(hue: number | undefined, lightness = 64): string {
  return hue === undefined ? "#dfe6f2" : `hsl(${hue} 90% ${lightness}%)`;
}
