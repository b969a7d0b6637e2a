// The seats that this browser holds. Each is kept twice: for its tab's reload, and for any tab once that has closed.

import type { Reason } from "tickwire";
import type { Place, Ticket } from "./address";
import { sharedSlot, sharedSlots, type Slot, stored } from "./storage";
import { claim, isClaimed } from "./tabs";

/** A ticket to a room that was entered. */
export interface HeldSeat extends Ticket {
  readonly room: string;
  /** When its tab last had it, by `Date.now()`. */
  readonly usedAt?: number;
}

/** Beyond this many, the seats that were used longest ago are dropped. */
const MAX_SEATS = 32;
/** The lobby offers a seat for this long. Its link leads back to it for as long as the server holds it. */
const OFFERED_MS = 24 * 3600_000;
/** The codes with which a server says that a token is of no more use. */
const GONE = ["resume_failed", "unauthorized", "kicked", "room_closed", "requeued"];

/** Servers behind one proxy share an origin, and so their storage. */
const PREFIX = `seat ${new URL(".", location.href).pathname} `;

const isSame = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();
const keyOf = ({ game, room, name, spectate }: HeldSeat) =>
  PREFIX + JSON.stringify([game, room, name]).toLowerCase() + (spectate ? " watching" : "");

export function isSeatGone({ code }: Reason): boolean {
  return GONE.includes(code);
}

function read(slot: Slot): HeldSeat | null {
  try {
    const seat = JSON.parse(slot.get() ?? "") as HeldSeat;
    return [seat.game, seat.room, seat.name].every((text) => typeof text === "string") ? seat : null;
  } catch {
    return null;
  }
}

/** The seats of all tabs, open or closed, the latest first. */
function sharedSeats(): HeldSeat[] {
  const seats = sharedSlots(PREFIX).flatMap((slot) => read(slot) ?? []);
  return seats.sort((a, b) => (b.usedAt ?? 0) - (a.usedAt ?? 0));
}

/** Leaves alone a newer seat that has the same room and name. */
export function forgetSeat(seat: HeldSeat): void {
  for (const slot of [stored.seat, sharedSlot(keyOf(seat))]) {
    if (read(slot)?.resume === seat.resume) slot.set(null);
  }
}

/** Keeps the stored ticket of an open room up to date, and claims it for this tab. */
export class SeatKeeper {
  #seat: HeldSeat | null = null;
  #unclaim: (() => void) | null = null;
  readonly #save = (): void => {
    if (!this.#seat) return;
    const json = JSON.stringify({ ...this.#seat, usedAt: Date.now() });
    stored.seat.set(json);
    if (!this.#seat.spectate) sharedSlot(keyOf(this.#seat)).set(json);
  };

  hold(seat: HeldSeat): void {
    if (JSON.stringify(seat) === JSON.stringify(this.#seat)) return;
    if (this.#seat?.room !== seat.room) {
      this.forget();
      if (seat.resume) this.#unclaim = claim(keyOf(seat));
      for (const old of sharedSeats().slice(MAX_SEATS - 1)) forgetSeat(old);
      addEventListener("pagehide", this.#save);
    }
    this.#seat = seat;
    this.#save();
  }

  /** The server may still hold the seat, so any tab may come back to it. */
  setAside(): void {
    this.#save();
    this.#release();
  }

  /** Another connection has the seat. If that is a tab, the shared ticket is its own now. */
  handOver(): void {
    if (this.#seat) stored.seat.set(null);
    this.#release();
  }

  forget(): void {
    if (this.#seat) forgetSeat(this.#seat);
    this.#release();
  }

  #release(): void {
    removeEventListener("pagehide", this.#save);
    this.#unclaim?.();
    this.#seat = this.#unclaim = null;
  }
}

/** A place without a room leads to the unfinished match that the same place began. */
function leadsTo(place: Place, seat: HeldSeat): boolean {
  if (seat.game !== place.game || !!seat.spectate !== !!place.spectate) return false;
  if (place.name && !isSame(place.name, seat.name)) return false;
  if (place.room) return isSame(place.room, seat.room);
  const wish = ({ computer, options, sync }: Place) => JSON.stringify([computer, options, sync]);
  const wasRoomless = !!(seat.isQuick || seat.computer);
  return !!place.name && wasRoomless && seat.phase !== "over" && wish(place) === wish(seat);
}

/** The seat that a place leads back to: this tab's own first, and one that no open tab has if there is any. */
export async function findSeat(place: Place): Promise<{ seat: HeldSeat; isInUse: boolean } | null> {
  const own = read(stored.seat);
  // Another tab may have had the seat since, and a newer token with it.
  const latest = own?.resume ? (read(sharedSlot(keyOf(own))) ?? own) : own;
  const seats = [...(latest ? [latest] : []), ...sharedSeats()].filter((seat) => leadsTo(place, seat));
  if (latest && seats[0] === latest && latest.spectate) {
    // A reload takes the spectator's own place back, but a copy of the tab is one more spectator.
    const { resume: _, ...anew } = latest;
    return { seat: (await isClaimed(keyOf(latest))) ? anew : latest, isInUse: false };
  }
  // Duplicating a tab copies its storage, so even this tab's own ticket may be in use.
  const free = (await unclaimed(seats))[0];
  if (free) return { seat: free, isInUse: false };
  return seats[0] ? { seat: seats[0], isInUse: true } : null;
}

async function unclaimed(seats: readonly HeldSeat[]): Promise<HeldSeat[]> {
  const distinct = [...new Map(seats.map((seat) => [keyOf(seat), seat])).values()];
  const claimed = await Promise.all(distinct.map((seat) => isClaimed(keyOf(seat))));
  return distinct.filter((_, index) => !claimed[index]);
}

/** The seats in unfinished matches whose tabs have closed, or lost their connection. */
export function seatsToOffer(): Promise<HeldSeat[]> {
  const isRecent = (seat: HeldSeat) => Date.now() - (seat.usedAt ?? 0) < OFFERED_MS;
  return unclaimed(sharedSeats().filter((seat) => seat.phase !== "over" && isRecent(seat)));
}

/** Its link still leads back to it. */
export function stopOffering(seat: HeldSeat): void {
  const slot = sharedSlot(keyOf(seat));
  const latest = read(slot);
  if (latest) slot.set(JSON.stringify({ ...latest, usedAt: 0 }));
}

/** Whether an open tab plays the ticket's game under its name, in any room. */
export async function isNameInUse({ game, name }: Ticket): Promise<boolean> {
  const seats = sharedSeats().filter((seat) => seat.game === game && isSame(seat.name, name));
  return (await unclaimed(seats)).length < seats.length;
}
