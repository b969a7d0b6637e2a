// What a player is told of the others: who is away and for how long, who has left, and who wants a rematch.

import type { GameInfo, Player, Room, Seat } from "tickwire";
import { h, setText } from "../dom";
import { stillSeated } from "../play/lineup";
import { clockTime } from "../words";
import { phaseOf } from "./phase";

/** In a larger room people come and go all the time, and the roster is news enough. */
const SMALL_ROOM = 8;

function listNames(people: readonly { name: string }[]): string {
  return new Intl.ListFormat("en").format(people.map(({ name }) => name));
}

/** Those who played the match that has ended, and are no longer in the room. */
function leavers(room: Room): { name: string }[] {
  return (room.lineup ?? []).filter(({ seat, you }) => !you && !stillSeated(room, seat));
}

export function rematchNote(room: Room): string {
  const asking = room.players.filter((player) => player.rematch && !player.computer);
  const gone = leavers(room);
  const news = gone.length === 0 ? "" : `${listNames(gone)} ${gone.length === 1 ? "has" : "have"} left. `;
  if (asking.some((player) => player.seat === room.seat)) return `${news}Waiting for the others…`;
  if (asking.length === 0) return news;
  return `${news}${listNames(asking)} ${asking.length === 1 ? "wants" : "want"} a rematch.`;
}

/** What asking for a rematch would lead to. */
export function rematchLabel(room: Room): string {
  if (room.players.length > 1 || leavers(room).length === 0) return "Rematch";
  return room.sync === null ? "Wait for a new rival" : "Play alone";
}

/** A line over the game while a rival's seat is held, and a message when a rival leaves. */
export class Absences {
  readonly element = h("p", { class: "absences", "data-testid": "absences", hidden: true });
  readonly #room: Room;
  readonly #heldSeconds: number;
  readonly #toast: (text: string) => void;
  /** When this page first saw each of them away. They may have been for longer. */
  readonly #awaySince = new Map<Seat, number>();
  readonly #timer = setInterval(() => this.#show(), 1000);
  #rivals: readonly Player[] = [];

  constructor(room: Room, info: GameInfo | undefined, toast: (text: string) => void) {
    this.#room = room;
    this.#heldSeconds = info?.seatHeldSeconds ?? 0;
    this.#toast = toast;
  }

  update(): void {
    const { players, seat: own, status } = this.#room;
    const isSmall = players.length <= SMALL_ROOM && status.state === "connected";
    const rivals = isSmall ? players.filter(({ seat, computer }) => seat !== own && !computer) : [];
    const gone = this.#rivals.filter(({ name }) => !players.some((player) => player.name === name));
    if (isSmall && gone.length > 0 && phaseOf(this.#room) !== "over") this.#toast(`${listNames(gone)} left.`);
    this.#rivals = rivals;

    const away = rivals.filter(({ connected }) => !connected).map(({ seat }) => seat);
    for (const seat of this.#awaySince.keys()) if (!away.includes(seat)) this.#awaySince.delete(seat);
    for (const seat of away) if (!this.#awaySince.has(seat)) this.#awaySince.set(seat, performance.now());
    this.#show();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #show(): void {
    const away = this.#rivals.filter(({ seat }) => this.#awaySince.has(seat));
    this.element.hidden = away.length === 0;
    if (away.length === 0) return;
    const waited = (performance.now() - Math.max(...this.#awaySince.values())) / 1000;
    const [are, seats] = away.length === 1 ? ["is", "The seat is"] : ["are", "The seats are"];
    const left = clockTime(Math.ceil(this.#heldSeconds - waited));
    setText(this.element, `${listNames(away)} ${are} away. ${seats} held for ${left} at most.`);
  }
}
