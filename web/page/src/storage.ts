// What the page remembers. Where the browser forbids storage, it simply forgets.

const OWN = "tickwire.";

export interface Slot {
  get(): string | null;
  set(value: string | null): void;
}

function slot(area: "localStorage" | "sessionStorage", name: string): Slot {
  const key = OWN + name;
  return {
    get() {
      try {
        return window[area].getItem(key);
      } catch {
        return null;
      }
    },
    set(value) {
      try {
        if (value === null) window[area].removeItem(key);
        else window[area].setItem(key, value);
      } catch {
        // Forbidden or full: nothing here is needed to play.
      }
    },
  };
}

/** A slot that every tab shares, and that outlives them. */
export function sharedSlot(name: string): Slot {
  return slot("localStorage", name);
}

/** The shared slots that hold something, and whose names start with `prefix`. */
export function sharedSlots(prefix: string): Slot[] {
  try {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(OWN + prefix));
    return keys.map((key) => sharedSlot(key.slice(OWN.length)));
  } catch {
    return [];
  }
}

export const stored = {
  name: slot("localStorage", "name"),
  muted: slot("localStorage", "muted"),
  skill: slot("localStorage", "skill"),
  letters: slot("localStorage", "letters"),
  token: slot("sessionStorage", "token"),
  seat: slot("sessionStorage", "seat"),
  chat: slot("sessionStorage", "chat"),
};
