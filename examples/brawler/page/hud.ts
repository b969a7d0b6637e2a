// The text over the picture: the score, the timer, health, ammo, and the room's status.

import type { Room } from "tickwire";

import type { Entity, Hero, Types } from "./schema.js";

export function showHud(room: Room<Types>, entities: readonly Entity[], ownHero: Hero | undefined): void {
  const round = entities.find((entity) => entity.kind === "round");
  if (round) {
    setText("red", `Red ${round.red}`);
    setText("timer", `${Math.floor(round.seconds / 60)}:${String(round.seconds % 60).padStart(2, "0")}`);
    setText("blue", `Blue ${round.blue}`);
  }
  if (ownHero) {
    setText("health", `Health ${ownHero.health}`);
    setText("ammo", ownHero.ammo === 0 ? "Reloading" : `Ammo ${ownHero.ammo ?? ""}`);
  }
  showStatus(caption(room));
  document.querySelector("button")!.hidden = !room.result;
}

export function showStatus(text: string): void {
  setText("status", text);
}

function caption({ status, result, seat }: Room<Types>): string {
  if (status.state !== "connected") return status.reason.message;
  if (!result) return "";
  if (result.winners.length === 0) return "A draw";
  return result.winners.some((winner) => winner === seat) ? "Your team won" : "Your team lost";
}

function setText(id: string, text: string): void {
  const element = document.getElementById(id)!;
  if (element.textContent !== text) element.textContent = text;
}
