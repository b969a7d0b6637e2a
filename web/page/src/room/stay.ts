// A visitor's stay in a room: it keeps the ticket and the address true, and knows what leaving would cost.

import type { Room } from "tickwire";
import { ownLink, publicLink, type Ticket } from "../address";
import { h } from "../dom";
import { queueAgain } from "../entry";
import type { Question } from "../question";
import { isSeatGone, SeatKeeper } from "../seat";
import { isOut, isUnmoved, phaseOf } from "./phase";

export class Stay {
  readonly #room: Room;
  readonly #ticket: Ticket;
  readonly #keeper = new SeatKeeper();
  #address: URL;
  /** An undo can empty the list of moves, and a tab that comes back cannot know of one. */
  #hasSeenMoves: boolean;

  constructor(room: Room, ticket: Ticket) {
    this.#room = room;
    this.#ticket = ticket;
    this.#address = this.link();
    this.#hasSeenMoves = ticket.phase === "playing";
  }

  /** Whether it was a quick match whose seat is gone, so that its code is of no use. */
  get hasLostQueue(): boolean {
    const { status } = this.#room;
    if (status.state === "connected" || !this.#ticket.isQuick) return false;
    return isSeatGone(status.reason);
  }

  link(): URL {
    return ownLink(this.hasLostQueue ? queueAgain(this.#ticket) : { ...this.#ticket, room: this.#room.code });
  }

  invitation(): URL {
    return publicLink({ game: this.#room.game, room: this.#room.code, private: !!this.#ticket.private });
  }

  /** Call it after each of the room's events. */
  update(): void {
    const room = this.#room;
    const { status } = room;
    const phase = phaseOf(room);
    const isLoading = room.options === null || (room.sync === null && room.view === null);
    if (!isLoading) this.#hasSeenMoves = phase === "playing" && (this.#hasSeenMoves || !isUnmoved(room));

    if (status.state !== "closed") {
      const seat = room.seat === null ? { spectate: true } : { phase };
      this.#keeper.hold({ ...this.#ticket, room: room.code, resume: room.resumeToken, ...seat });
    } else if (isSeatGone(status.reason)) {
      this.#keeper.forget();
    } else if (status.reason.code === "replaced") {
      this.#keeper.handOver();
    } else {
      this.#keeper.setAside();
    }

    // While a question about Back is open, the address is another screen's.
    const address = this.link();
    if (location.href === this.#address.href && address.href !== location.href) {
      history.replaceState(null, "", address);
    }
    this.#address = address;
  }

  farewell(): Question | null {
    const room = this.#room;
    const { status } = room;
    const isPlaying = room.seat !== null && phaseOf(room) === "playing" && !isOut(room);
    if (!isPlaying || !this.#hasSeenMoves || status.state === "closed" || this.hasLostQueue) return null;
    const cost =
      status.state === "connected"
        ? "The match is still on. If you leave, you forfeit it."
        : "The server holds your seat for a short time, and the lobby leads back to it. After that you forfeit.";
    const body = [h("p", { class: "dim" }, cost)];
    return { title: "Leave this match?", body, yes: "Yes, leave", no: "Stay", look: "danger" };
  }

  end(): void {
    // Without a connection the server cannot be told, and goes on holding the seat.
    const isHeld = this.#room.status.state === "reconnecting" && this.#room.seat !== null && !this.hasLostQueue;
    if (isHeld) this.#keeper.setAside();
    else this.#keeper.forget();
    this.#room.leave();
  }
}
