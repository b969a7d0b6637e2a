// The error that the package throws and rejects with.

import type { Reason } from "./api.js";

/** A failure, with a `code` for programs and a `message` for people. */
export class TickwireError extends Error implements Reason {
  override readonly name = "TickwireError";
  readonly code: string;
  /** With the code `other_game`: the game that has a private room under the code that was asked for. */
  readonly otherGame: string | null;

  constructor(reason: Reason & { readonly otherGame?: string | null }, options?: ErrorOptions) {
    super(reason.message, options);
    this.code = reason.code;
    this.otherGame = reason.otherGame ?? null;
  }
}

export function isReason(value: unknown): value is Reason {
  const { code, message } = (value ?? {}) as Partial<Record<keyof Reason, unknown>>;
  return typeof code === "string" && typeof message === "string";
}

/** What was thrown, as a `TickwireError`. Whatever is no `Reason` of its own gets `code`. */
export function asError(thrown: unknown, code = "game_fault"): TickwireError {
  if (thrown instanceof TickwireError) return thrown;
  if (isReason(thrown)) return new TickwireError(thrown);
  const message = thrown instanceof Error ? thrown.message : String(thrown);
  return new TickwireError({ code, message }, { cause: thrown });
}

/** Makes it an uncaught error, and lets the caller go on. Node has no `reportError`. */
export function throwLater(thrown: unknown): void {
  queueMicrotask(() => {
    throw thrown;
  });
}
