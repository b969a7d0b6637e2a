// The page: joins with the game's own rules, so that the hero and all that is near it are predicted by `step`.
//
// `?room=` and `?name=` say where and as whom. `?computer=easy` fills the other seats with bots, and `?debug` exposes
// the room as `window.room`.

import { connect } from "tickwire";

import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { drawWorld } from "./draw.js";
import { showHud, showStatus } from "./hud.js";
import type { Hero, Types } from "./schema.js";

const query = new URLSearchParams(location.search);
const canvas = document.querySelector("canvas")!;
const pen = canvas.getContext("2d")!;

async function play(): Promise<void> {
  const server = await connect();
  const room = await server.join<Types>({
    game: "brawler",
    name: query.get("name") ?? `guest ${Math.floor(Math.random() * 1e6)}`,
    room: query.get("room") ?? undefined,
    computer: query.get("computer") ?? undefined,
    rules: { load: () => import("./generated/rules.js") },
  });
  if (query.has("debug")) Object.assign(window, { room });
  document.querySelector("button")!.onclick = () => room.rematch().catch(showError);

  const camera = new Camera(canvas);
  const controls = new Controls(canvas);
  let ownHero: Hero | undefined;

  requestAnimationFrame(function frame(time) {
    // The input goes first, so that this very frame shows its effect.
    if (ownHero && room.status.state === "connected") room.setInput(controls.read(ownHero, camera));

    const entities = room.entities();
    ownHero = entities.filter((entity) => entity.kind === "hero").find((hero) => hero.seat === room.seat);
    if (ownHero) camera.follow(ownHero, time);

    camera.beginFrame(pen);
    drawWorld(pen, entities, room.seat);
    showHud(room, entities, ownHero);
    requestAnimationFrame(frame);
  });
}

function showError(error: Error): void {
  showStatus(error.message);
}

play().catch(showError);
