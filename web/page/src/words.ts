// Refusals, results and times, as a player reads them.

import type { Match, MatchResult, Transport } from "tickwire";
import { nameOf, ownSeat } from "./play/lineup";

export const TRANSPORTS: Record<Transport, string> = { webtransport: "WebTransport", websocket: "WebSocket" };

const ENDINGS = new Map([
  ["line", "With a full line"],
  ["full_board", "The board is full"],
  ["checkmate", "By checkmate"],
  ["stalemate", "By stalemate"],
  ["perpetual_check", "Perpetual check loses"],
  ["perpetual_chase", "Perpetual chase loses"],
  ["repetition", "By repetition"],
  ["no_capture", "Sixty moves each without a capture"],
  ["score", "On points"],
  ["no_pieces", "All sixteen pieces were taken"],
  ["no_moves", "The other side has no move"],
  ["no_progress", "Too long without a flip or capture"],
  ["all_home", "All planes are home"],
  ["goal", "The goal is full"],
  ["distance", "By the distance left after the last round"],
  ["points", "On points, after the last hand"],
  ["bust", "A score fell below zero"],
  ["resignation", "By resignation"],
  ["timeout", "On time"],
  ["abandoned", "The game was abandoned"],
  ["agreement", "By agreement"],
  ["adjudicated", "By the host's decision"],
  ["move_limit", "The move limit was reached"],
  ["last_standing", "Last one standing"],
  ["overflow", "The board overflowed"],
]);

export function capital(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** A sentence for anything that was thrown, or for a `Reason`. */
export function explain(error: unknown): string {
  const message = typeof error === "object" && error !== null && "message" in error ? error.message : error;
  const text = String(message).trim();
  // A sentence that opens with a move, such as "b2 is taken", keeps the move's spelling.
  return (/^\w\d/.test(text) ? text : capital(text)) + (/[.!?]$/.test(text) ? "" : ".");
}

export function verdict(
  match: Match,
  { winners, reason }: MatchResult,
): { headline: string; detail: string } {
  const detail = ENDINGS.get(reason) ?? capital(reason.replaceAll("_", " "));
  if (winners.some((seat) => seat === ownSeat(match))) return { headline: "You win", detail };
  if (winners.length === 0) {
    return { headline: reason === "overflow" || reason === "abandoned" ? "Game over" : "Draw", detail };
  }
  const names = winners.map((seat) => nameOf(match, seat)).join(" and ");
  return { headline: `${names} ${winners.length === 1 ? "wins" : "win"}`, detail };
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** `m:ss`, or `h:mm:ss`, rounded down. */
export function clockTime(seconds: number): string {
  const whole = Math.max(0, Math.floor(seconds));
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  const two = (part: number) => String(part).padStart(2, "0");
  return `${hours > 0 ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}
