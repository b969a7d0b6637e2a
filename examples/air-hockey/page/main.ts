// The page: the pointer aims the mallet. With `?computer=easy` the game's bot takes the other seat.

import { connect } from "tickwire";

import type { Types } from "./schema.js";

const canvas = document.querySelector("canvas")!;
const pen = canvas.getContext("2d")!;
const status = document.querySelector("p")!;
const again = document.querySelector("button")!;

const joining = connect().then((server) =>
  server.join<Types>({
    game: "air-hockey",
    name: `guest ${Math.floor(Math.random() * 1e6)}`,
    computer: new URLSearchParams(location.search).get("computer") ?? undefined,
    rules: { load: () => import("./rules.js") },
  }),
);
joining.catch((error: Error) => (status.textContent = error.message));
const room = await joining;

canvas.onpointermove = ({ offsetX, offsetY }: PointerEvent) => {
  const [x, y] = [(offsetX / canvas.clientWidth - 0.5) * 22, (0.5 - offsetY / canvas.clientHeight) * 10];
  room.setInput({ forward: room.seat === 0 ? 9 + x : 9 - x, across: y });
};
again.onclick = () => room.rematch();

function caption(goals: number[]): string {
  if (room.status.state !== "connected") return room.status.reason.message;
  if (room.result) return room.result.winners.includes(room.seat!) ? "You won" : "You lost";
  return goals.length > 0 ? goals.join(" : ") : "Waiting for an opponent";
}

requestAnimationFrame(function draw() {
  pen.reset();
  pen.setTransform(40, 0, 0, -40, 440, 200);
  pen.fillStyle = "#e8f1fa";
  pen.fillRect(-10, -5, 20, 10);
  pen.fillRect(-11, -2, 22, 4);
  const entities = room.entities();
  for (const { kind, seat, x, y, angle } of entities) {
    pen.fillStyle = kind !== "mallet" ? "#10151f" : seat === room.seat ? "#ff3030" : "#2070e0";
    pen.beginPath();
    if (kind === "spinner") {
      for (const corner of [0, 2.094, -2.094]) pen.lineTo(x + Math.cos(angle + corner), y + Math.sin(angle + corner));
    } else {
      pen.arc(x, y, kind === "puck" ? 0.5 : 0.8, 0, 2 * Math.PI);
    }
    pen.fill();
  }
  const text = caption(entities.flatMap((entity) => (entity.kind === "mallet" ? [entity.goals] : [])));
  if (status.textContent !== text) status.textContent = text;
  again.hidden = !room.result;
  requestAnimationFrame(draw);
});
