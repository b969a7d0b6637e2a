// A server as its HTTP API describes it. Nothing here loads wasm before a join.

import type { ConnectOptions, GameInfo, GameTypes, JoinOptions, Listing, Server } from "./api.js";
import { isReason, TickwireError } from "./error.js";
import { loadWasm } from "./load.js";
import { LiveRoom } from "./room.js";

const TIMEOUT_MS = 10_000;

function baseOf(url: string | URL): URL {
  try {
    const base = new URL(url, globalThis.location?.href);
    if (!/^https?:$/.test(base.protocol)) throw new TypeError("not HTTP");
    return new URL(base.pathname.replace(/\/*$/, "/"), base.origin);
  } catch {
    const message = `${JSON.stringify(url)} is not a server's URL; give it as https://HOST:PORT/`;
    throw new TickwireError({ code: "bad_request", message });
  }
}

async function get<T>(url: URL, fits: (body: T | null) => boolean, token?: string): Promise<T> {
  const headers: HeadersInit = token ? { authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch((thrown: unknown) => {
    // A browser does not say whether the network failed or another origin's server refused the page.
    const isOtherOrigin = globalThis.location !== undefined && globalThis.location.origin !== url.origin;
    const advice = isOtherOrigin ? "the address, and that it allows this page's origin" : "the connection";
    const message = `no server answers at ${url.origin}; check ${advice}`;
    throw new TickwireError({ code: "unreachable", message }, { cause: thrown });
  });
  const body = (await response.json().catch(() => null)) as T | null;
  if (response.ok && fits(body)) return body as T;
  const message = `${url.origin}${url.pathname} does not answer as a Tickwire server does (HTTP status ${response.status})`;
  throw new TickwireError(isReason(body) ? body : { code: "unreachable", message });
}

function requireWebSocket(): void {
  if ("WebSocket" in globalThis) return;
  const message = "there is no WebSocket here; use Node 22 or later, or give Node 20 --experimental-websocket";
  throw new TickwireError({ code: "transport", message });
}

/** Asks the server at `url`, by default the page's own, what it offers. Rejects with a `TickwireError`. */
export async function connect(url: string | URL = ".", options: ConnectOptions = {}): Promise<Server> {
  const base = baseOf(url);
  const { token, transport } = options;
  type About = { games: GameInfo[]; needsToken: boolean };
  const { games, needsToken } = await get<About>(new URL("api/server", base), (body) => Array.isArray(body?.games));
  return {
    games,
    needsToken,
    rooms: (game) => get<Listing[]>(new URL(`api/rooms?${new URLSearchParams({ game })}`, base), Array.isArray, token),
    join: async <G extends GameTypes>(join: JoinOptions<G>) => {
      requireWebSocket();
      return LiveRoom.join<G>(await loadWasm(join.rules), base.href, { ...join, token, transport });
    },
  };
}
