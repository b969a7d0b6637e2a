// Paints the town under the drones, and the walls on it, in metres with y down.

import { box, line, oval, type Pen, shape } from "../realtime/paint";
import type { Wall } from "./schema";

/** The distance between two streets. */
const BLOCK = 26;
const STREET = 3;
const LOT = BLOCK - STREET;
/** How far a wall's shadow falls. */
const SHADOW = 1.1;
const OUTSIDE = "#121822";

export interface Area {
  readonly left: number;
  readonly top: number;
  readonly side: number;
}

type Dice = () => number;

/** A block is painted in pieces, on several tiles, and must come out the same on each. */
function diceFor(column: number, row: number): Dice {
  let state = Math.imul(column, 0x2c1b3c6d) ^ Math.imul(row, 0x297a2d39) ^ 0x51ed270b;
  return () => {
    state = (Math.imul(state ^ (state >>> 15), 0x85ebca6b) + 0x9e3779b9) | 0;
    return (state >>> 8) / 2 ** 24;
  };
}

function lot(pen: Pen, ink: string): void {
  pen.fillStyle = ink;
  pen.beginPath();
  pen.roundRect(0, 0, LOT, LOT, 1.4);
  pen.fill();
}

function tree(pen: Pen, dice: Dice, x: number, y: number): void {
  const radius = 0.8 + 0.7 * dice();
  oval(pen, "#0003", x + 0.3, y + 0.35, radius);
  oval(pen, dice() < 0.5 ? "#24493a" : "#2a5340", x, y, radius);
  oval(pen, "#ffffff0a", x - radius / 4, y - radius / 4, radius * 0.6);
}

function wood(pen: Pen, dice: Dice): void {
  lot(pen, "#1a332c");
  shape(pen, "#2f463c", `M1 ${4 + 14 * dice()}C8 ${LOT * dice()} 15 ${LOT * dice()} ${LOT - 1} 12`, 0.7);
  for (let count = 0; count < 26; count++) tree(pen, dice, 2 + (LOT - 4) * dice(), 2 + (LOT - 4) * dice());
}

function lake(pen: Pen, dice: Dice): void {
  lot(pen, "#1c362f");
  const pools = [0, 1, 2].map((at) => ({ x: 8 + 3.5 * at, y: 8 + 7 * dice(), radius: 4 + 2 * dice() }));
  for (const [ink, grow] of [
    ["#33473f", 0.6],
    ["#1b3d57", 0],
    ["#18354e", -1.4],
  ] as const) {
    for (const { x, y, radius } of pools) oval(pen, ink, x, y, radius + grow);
  }
  for (const { x, y } of pools) shape(pen, "#2d5877", `M${x - 1} ${y}q.5-.5 1 0t1 0`, 0.12);
  for (const x of [2.2, LOT - 2.2]) for (const y of [2.2, LOT - 2.2]) tree(pen, dice, x, y);
}

function fields(pen: Pen, dice: Dice): void {
  lot(pen, "#23312a");
  const split = 7 + 9 * dice();
  box(pen, "#333a2b", 1, 1, split - 1.4, LOT - 2);
  box(pen, "#263d2e", split + 0.4, 1, LOT - split - 1.4, LOT - 2);
  for (let x = 1.6; x < split - 0.8; x += 1.1) box(pen, "#0000001c", x, 1.4, 0.35, LOT - 2.8);
  for (let y = 1.6; y < LOT - 1.4; y += 1.1) box(pen, "#0000001c", split + 0.8, y, LOT - split - 2.2, 0.35);
}

function houses(pen: Pen, dice: Dice): void {
  lot(pen, "#1f2c31");
  for (const x of [4.3, 11.5, 18.7]) {
    for (const y of [4.3, 11.5, 18.7]) {
      const [width, depth, kind] = [3.4 + 1.8 * dice(), 2.8 + 1.6 * dice(), dice()];
      if (kind < 0.25) {
        tree(pen, dice, x - 1, y + 0.6);
        tree(pen, dice, x + 1, y - 0.6);
        continue;
      }
      const [left, top] = [x - width / 2, y - depth / 2];
      box(pen, "#0003", left + 0.25, top + 0.3, width, depth);
      box(pen, kind < 0.55 ? "#3b3539" : "#303b49", left, top, width, depth);
      box(pen, "#00000024", left, y, width, depth / 2);
    }
  }
}

function pitch(pen: Pen): void {
  lot(pen, "#1f2c31");
  box(pen, "#214032", 1.5, 4, 20, 15);
  for (let x = 1.5; x < 21; x += 4) box(pen, "#ffffff06", x, 4, 2, 15);
  const marks = "M2.5 5h18v13h-18zM11.5 5v13M2.5 8.5h3v6h-3M20.5 8.5h-3v6h3M9.5 11.5a2 2 0 1 0 4 0a2 2 0 1 0-4 0";
  shape(pen, "#456657", marks, 0.14);
}

const BLOCKS = [houses, houses, houses, houses, wood, wood, wood, fields, fields, lake, lake, pitch];

function block(pen: Pen, column: number, row: number): void {
  const dice = diceFor(column, row);
  dice();
  pen.save();
  pen.translate(column * BLOCK, row * BLOCK);
  pen.setLineDash([1.2, 1.4]);
  line(pen, "#3d4756", 0.13, { x: 3.3, y: 0 }, { x: BLOCK - 2, y: 0 });
  line(pen, "#3d4756", 0.13, { x: 0, y: 3.3 }, { x: 0, y: BLOCK - 2 });
  pen.setLineDash([]);
  pen.translate(STREET / 2, STREET / 2);
  BLOCKS[Math.floor(dice() * BLOCKS.length)]?.(pen, dice);
  pen.restore();
}

/** Walls are all that a drone can hit here, so they alone are bright. */
function barrier(pen: Pen, { x, y, width, height }: Wall, isOuter: boolean): void {
  const [left, top] = [x - width / 2, -y - height / 2];
  box(pen, "#e8b04a", left, top, width, height);
  box(pen, isOuter ? OUTSIDE : "#66748c", left + 0.2, top + 0.2, width - 0.4, height - 0.4);
  if (isOuter) return;
  box(pen, "#8494af", left + 0.2, top + 0.2, width - 0.4, 0.2);
  for (let along = 2; along < Math.max(width, height) - 1; along += 2) {
    if (width > height) box(pen, "#4d596e", left + along, top + 0.2, 0.12, height - 0.4);
    else box(pen, "#4d596e", left + 0.2, top + along, width - 0.4, 0.12);
  }
}

export function paintTerrain(pen: Pen, { left, top, side }: Area, walls: readonly Wall[], reach: number): void {
  box(pen, OUTSIDE, left - 1, top - 1, side + 2, side + 2);
  pen.beginPath();
  // This cuts off the far rim of the outer walls.
  pen.rect(1 - reach, 1 - reach, 2 * reach - 2, 2 * reach - 2);
  pen.clip();
  box(pen, "#262e3a", left - 1, top - 1, side + 2, side + 2);
  for (let column = Math.floor(left / BLOCK); column * BLOCK < left + side + 1; column++) {
    for (let row = Math.floor(top / BLOCK); row * BLOCK < top + side + 1; row++) block(pen, column, row);
  }
  const near = walls.filter(
    ({ x, y, width, height }) =>
      Math.abs(x - left - side / 2) < (width + side) / 2 + SHADOW &&
      Math.abs(-y - top - side / 2) < (height + side) / 2 + SHADOW,
  );
  for (const { x, y, width, height } of near) {
    box(pen, "#0006", x - width / 2 + SHADOW * 0.7, -y - height / 2 + SHADOW, width, height);
  }
  const outer = near.filter((wall) => Math.max(wall.width, wall.height) > reach);
  for (const wall of near) barrier(pen, wall, outer.includes(wall));
  // The outer walls overlap at the corners, where each would show its rim across the other.
  for (const { x, y, width, height } of outer) {
    box(pen, OUTSIDE, x - width / 2 + 0.2, -y - height / 2 + 0.2, width - 0.4, height - 0.4);
  }
}
