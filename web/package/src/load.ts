// Loads a wasm module when it is first needed, and only once.

import type { Rules } from "./api.js";
import { asError, TickwireError } from "./error.js";

/** What the package's own module exports. A game's module exports the same. */
export type Bindings = typeof import("./wasm/tickwire.js");

const started = new WeakMap<object, Promise<unknown>>();

/** The module of `rules`, or the package's own. A load that failed can be tried again. */
export async function loadWasm(rules?: Rules): Promise<Bindings> {
  try {
    const module = (await (rules ? rules.load() : import("./wasm/tickwire.js"))) as Partial<Bindings> | null;
    if (!module?.Session || !module.default) {
      const message = "`rules.load` gave no module that was built with `export_games!`";
      throw new TickwireError({ code: "bad_request", message });
    }
    const start = started.get(module.Session) ?? module.default();
    started.set(module.Session, start);
    try {
      await start;
    } catch (thrown) {
      started.delete(module.Session);
      throw thrown;
    }
    return module as Bindings;
  } catch (thrown) {
    if (thrown instanceof TickwireError) throw thrown;
    // A request that fails is a `TypeError`, in words that differ from browser to browser.
    const why = thrown instanceof TypeError ? "check the connection, and the module's address" : asError(thrown).message;
    const message = `cannot load the client's wasm: ${why}`;
    throw new TickwireError({ code: "unreachable", message }, { cause: thrown });
  }
}
