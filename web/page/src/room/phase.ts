// How far a room's match has got, for any game.

import type { GameInfo, Room } from "tickwire";

export type Phase = "waiting" | "playing" | "over";

/** The fields that the views of the bundled turn-based games have. Another game's view may have none of them. */
function turnFields({ view }: Room): { waiting_for?: unknown; moves?: unknown; out?: unknown } {
  return typeof view === "object" && view !== null ? view : {};
}

/** How many players a quick match with these options waits for. */
export function playersToStart(info: GameInfo | undefined, options: { seats?: unknown } = {}): number {
  const waitsForAll = info !== undefined && info.playersToStart === info.seats;
  return waitsForAll && typeof options.seats === "number" ? options.seats : (info?.playersToStart ?? 0);
}

/** A turn-based match begins with its first player, and its view says how many it still lacks. */
export function missingPlayers(room: Room): number {
  return Number(turnFields(room).waiting_for ?? 0);
}

export function phaseOf(room: Room): Phase {
  if (room.result || room.lineup) return "over";
  return room.options === null || missingPlayers(room) > 0 ? "waiting" : "playing";
}

/** Whether a board game's list of moves is empty. Leaving before the first move only frees the seat. */
export function isUnmoved(room: Room): boolean {
  const { moves, out } = turnFields(room);
  return Array.isArray(moves) && moves.length === 0 && Array.isArray(out) && out.length === 0;
}

/** Whether the player has forfeited a match that the others play on. */
export function isOut(room: Room): boolean {
  const { out } = turnFields(room);
  return Array.isArray(out) && out.includes(room.seat);
}
