// Draws the level and what is in it. Lengths are in metres, as in the rules, and y is up.

import type { Seat } from "tickwire";

import type { Crate, Entity, Hero } from "./schema.js";

type Pen = CanvasRenderingContext2D;

const CRATE_SIDE = 0.8;
const PLATFORM_WIDTH = 4;
const PLATFORM_HEIGHT = 0.4;
const HERO_WIDTH = 0.7;
const HERO_HEIGHT = 1.6;
const GUN_LENGTH = 0.8;
const HEALTH_BAR_WIDTH = 1.2;
const FULL_HEALTH = 100;

const RED = "#f0483e";
const BLUE = "#3888f0";

export function drawWorld(pen: Pen, entities: readonly Entity[], ownSeat: Seat | null): void {
  for (const entity of entities) {
    if (entity.kind === "block") {
      fillBox(pen, "#344055", entity.x, entity.y, entity.width, entity.height);
    } else if (entity.kind === "platform") {
      fillBox(pen, "#48c0a0", entity.x, entity.y, PLATFORM_WIDTH, PLATFORM_HEIGHT);
    } else if (entity.kind === "crate") {
      drawCrate(pen, entity);
    }
  }
  // Heroes are in front of all else.
  for (const entity of entities) {
    if (entity.kind === "hero") drawHero(pen, entity, entity.seat === ownSeat);
  }
}

/** Fills a rectangle around a centre. */
function fillBox(pen: Pen, colour: string, x: number, y: number, width: number, height: number): void {
  pen.fillStyle = colour;
  pen.fillRect(x - width / 2, y - height / 2, width, height);
}

/** Draws a line from the origin. */
function strokeLine(pen: Pen, colour: string, width: number, x: number, y: number): void {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  pen.moveTo(0, 0);
  pen.lineTo(x, y);
  pen.stroke();
}

function drawCrate(pen: Pen, crate: Crate): void {
  pen.save();
  pen.translate(crate.x, crate.y);
  pen.rotate(crate.angle);
  fillBox(pen, "#7a5428", 0, 0, CRATE_SIDE, CRATE_SIDE);
  fillBox(pen, "#c08c48", 0, 0, 0.8 * CRATE_SIDE, 0.8 * CRATE_SIDE);
  pen.restore();
}

function drawHero(pen: Pen, hero: Hero, isOwn: boolean): void {
  pen.save();
  pen.translate(hero.x, hero.y);
  pen.fillStyle = (hero.seat ?? 0) % 2 === 0 ? RED : BLUE;
  pen.beginPath();
  pen.roundRect(-HERO_WIDTH / 2, -HERO_HEIGHT / 2, HERO_WIDTH, HERO_HEIGHT, HERO_WIDTH / 2);
  pen.fill();
  if (isOwn) {
    pen.strokeStyle = "white";
    pen.lineWidth = 0.07;
    pen.stroke();
  }
  strokeLine(pen, "#d8dee8", 0.14, GUN_LENGTH * Math.cos(hero.aim), GUN_LENGTH * Math.sin(hero.aim));
  if (hero.hooked) strokeLine(pen, "#f0e0a0", 0.08, hero.hook_x - hero.x, hero.hook_y - hero.y);

  const barY = HERO_HEIGHT / 2 + 0.3;
  const filled = (HEALTH_BAR_WIDTH * hero.health) / FULL_HEALTH;
  fillBox(pen, "#344055", 0, barY, HEALTH_BAR_WIDTH, 0.14);
  fillBox(pen, "#70e070", (filled - HEALTH_BAR_WIDTH) / 2, barY, filled, 0.14);
  pen.restore();
}
