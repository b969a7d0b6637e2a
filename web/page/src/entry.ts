// The ways into a room: back to a held seat, to a new one, or as a spectator.

import { type GameTypes, type Room, type Server, TickwireError } from "tickwire";
import type { Ticket } from "./address";
import { describe } from "./catalogue";
import type { Mount } from "./games/stage";
import { agreeToRoom } from "./preview";
import { findSeat, forgetSeat, type HeldSeat, isSeatGone } from "./seat";

/** A room that has been entered, and the ticket that did it. */
export interface Entry {
  readonly room: Room;
  readonly ticket: Ticket;
  readonly mount: Mount<GameTypes>;
}

/** Whether a resume was refused for good. A token is `replaced` once a later one has taken its seat. */
export function isRefusedForGood(error: unknown): error is TickwireError {
  return error instanceof TickwireError && (isSeatGone(error) || error.code === "replaced");
}

/** The quick match that a ticket began as. */
export function queueAgain({ game, name, options, sync }: Ticket): Ticket {
  return { game, name, ...(options && { options }), ...(sync && { sync }) };
}

export class Entrance {
  readonly #server: Server;
  readonly #isWanted: () => boolean;

  /** `isWanted` turns false if the visitor moves on meanwhile. */
  constructor(server: Server, isWanted: () => boolean) {
    this.#server = server;
    this.#isWanted = isWanted;
  }

  /** Gives null if the visitor thought better of it, and rejects with the server's refusal. */
  async enter(ticket: Ticket): Promise<Entry | null> {
    const { room, name, resume, spectate } = ticket;
    if (room && resume) return this.#resume({ ...ticket, room });
    try {
      return await this.#enterAsAsked(ticket);
    } catch (error) {
      const game = error instanceof TickwireError && error.otherGame;
      if (!game || !room) throw error;
      return this.#enterAsAsked({ game, room, name, spectate: !!spectate, private: true });
    }
  }

  #enterAsAsked(ticket: Ticket): Promise<Entry | null> {
    if (ticket.spectate) return this.#join(ticket);
    if (ticket.room && !ticket.isNewRoom) return this.#sitDown(ticket, ticket.room);
    return this.#join({ ...ticket, isQuick: !ticket.room && !ticket.computer && !ticket.private });
  }

  async #sitDown(ticket: Ticket, code: string): Promise<Entry | null> {
    const held = await findSeat(ticket);
    if (held && !held.isInUse) {
      try {
        return await this.#resume(held.seat);
      } catch (error) {
        if (!isRefusedForGood(error)) throw error;
      }
    }
    const seen = await agreeToRoom(this.#server, ticket, code, this.#isWanted);
    if (!seen) return null;
    // Should the room close, this ticket and its invite link must not open a public one under its code.
    return this.#join({ ...ticket, ...(seen.isUnlisted && { private: true }) });
  }

  async #resume(seat: HeldSeat): Promise<Entry | null> {
    try {
      return await this.#join(seat);
    } catch (error) {
      if (!isRefusedForGood(error)) throw error;
      forgetSeat(seat);
      const { resume: _, ...anew } = seat;
      if (seat.spectate) return this.#join(anew);
      if (!seat.isQuick || seat.phase !== "waiting" || error.code === "replaced") throw error;
      return this.#enterAsAsked(queueAgain(seat));
    }
  }

  async #join(ticket: Ticket): Promise<Entry | null> {
    const { load, rules } = describe(ticket.game);
    // The view comes first, so that it misses none of the room's events.
    const { mount } = await load().catch((cause: unknown) => {
      throw new Error("the game did not load; check the connection, and try again", { cause });
    });
    if (!this.#isWanted()) return null;
    // Only a join without a room can be matched anew.
    const { room: code, ...rest } = ticket;
    const place = code && !ticket.isQuick ? { room: code } : {};
    const room = await this.#server.join({ ...rest, ...place, ...(rules && { rules }) });
    return { room, ticket, mount };
  }
}
