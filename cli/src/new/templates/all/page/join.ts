// The way into a room, and what is shown around the game. `?room=CODE` names a room; without it, players are matched.

// Tickwire writes both: the game's types, and the client with the game's rules in it.
import type { Types } from "./schema.js";
import { connect, type Room, TickwireError } from "./tickwire/index.js";

const status = document.querySelector("[role=status]")!;
const computers = document.querySelector<HTMLButtonElement>("#computers")!;
const again = document.querySelector<HTMLButtonElement>("#again")!;

function say(text: string): void {
  if (status.textContent !== text) status.textContent = text;
}

/** A reload takes the seat back, if the server still holds it. */
async function enter(): Promise<Room<Types>> {
  const server = await connect();
  const code = new URLSearchParams(location.search).get("room") ?? undefined;
  const options = { game: "my-game", name: `guest ${Math.floor(Math.random() * 1e6)}`, room: code };
  const resume = sessionStorage.getItem(`seat ${code}`);
  const afresh = (error: unknown) => {
    if (error instanceof TickwireError && error.code === "unreachable") throw error;
    return server.join<Types>(options);
  };
  const room = await (resume ? server.join<Types>({ ...options, resume }).catch(afresh) : server.join<Types>(options));
  const keepSeat = () => sessionStorage.setItem(`seat ${code}`, room.resumeToken);
  keepSeat();
  room.on("joined", keepSeat);
  return room;
}

export const room = await enter().catch((error: Error) => {
  say(error.message);
  throw error;
});

computers.onclick = () => {
  computers.blur();
  room.addComputers("medium").catch((error: Error) => alert(error.message));
};
again.onclick = () => room.rematch().catch((error: Error) => alert(error.message));

/** Shows the game's own caption, unless there is more to say. */
export function showStatus(caption: string): void {
  computers.hidden = room.players.length > 1;
  again.hidden = !room.result;
  if (room.status.state !== "connected") say(room.status.reason.message);
  else if (room.result) say(room.result.winners.some((seat) => seat === room.seat) ? "You won" : "You lost");
  else say(caption);
}
