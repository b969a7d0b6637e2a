// Shows the heap, and a button for each legal move.

import { room, showStatus } from "./join.js";

const table = document.querySelector("main")!;

function moveButton(command: string): HTMLButtonElement {
  const button = document.createElement("button");
  button.textContent = `Take ${command}`;
  button.onclick = () => room.command(command).catch((error: Error) => showStatus(error.message));
  return button;
}

function draw(): void {
  const { view } = room;
  const heap = document.createElement("h1");
  heap.textContent = "| ".repeat(view?.left ?? 0);
  table.replaceChildren(heap, ...(view?.legal ?? []).map(moveButton));
  if (!view || view.to_move === null) showStatus("Waiting for a rival");
  else showStatus(view.to_move === room.seat ? "Your turn. The last stick wins" : "Your rival's turn");
}

for (const type of ["view", "roster", "result", "status"] as const) room.on(type, draw);
draw();
