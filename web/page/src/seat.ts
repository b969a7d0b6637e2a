// The seat that this tab holds, kept so that a reload can take it back.

import type { Place, Ticket } from "./address";
import { stored } from "./storage";

/** Long enough for the page before a reload to have let go of its lock. */
const HANDOVER_MS = 700;

/** Locks exist only in secure contexts. Elsewhere a duplicated tab takes the seat over, and the first says so. */
const locks = (navigator as Partial<Navigator>).locks;
const playerKey = ({ game, name }: Ticket) => `tickwire.seat ${JSON.stringify([game, name.toLowerCase()])}`;
const lockName = (ticket: Ticket) => `${playerKey(ticket)} ${ticket.room}`;

/** Remembers a ticket with its resume token, until the returned function is called. */
export function holdSeat(ticket: Ticket): () => void {
  stored.seat.set(JSON.stringify(ticket));
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  if (!ticket.spectate)
    locks?.request(lockName(ticket), { mode: "shared" }, () => released).catch(() => undefined);
  return () => {
    forgetSeat();
    release();
  };
}

export function forgetSeat(): void {
  stored.seat.set(null);
}

export function heldSeat(place: Place): Ticket | null {
  try {
    const ticket = JSON.parse(stored.seat.get() ?? "") as Ticket;
    const same = ticket.game === place.game && ticket.room === place.room;
    return same && (place.name ?? ticket.name) === ticket.name ? ticket : null;
  } catch {
    return null;
  }
}

/** Duplicating a tab copies its storage, and so the ticket of a seat that is in use. */
export async function isHeldByAnotherTab(ticket: Ticket): Promise<boolean> {
  try {
    await locks?.request(lockName(ticket), { signal: AbortSignal.timeout(HANDOVER_MS) }, () => undefined);
    return false;
  } catch (error) {
    return error instanceof DOMException && error.name !== "SecurityError";
  }
}

/** Whether a tab of this browser plays the ticket's game under its name, in any room. */
export async function isNameInUse(ticket: Ticket): Promise<boolean> {
  const state = await locks?.query().catch(() => undefined);
  return state?.held?.some(({ name }) => name?.startsWith(playerKey(ticket))) ?? false;
}
