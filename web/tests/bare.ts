// A page with the package and the games' rules on it and nothing to draw, to drive a room from a script.

import { copyFileSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { buildSync } from "esbuild";
import type * as api from "tickwire";

import { launchOptions } from "./chromium.ts";
import { Forwarder, type Udp } from "./forwarder.ts";
import { type Server, test as base } from "./harness.ts";
import { Sleeper } from "./sleeper.ts";

const web = fileURLToPath(new URL("..", import.meta.url));

/** A name for loopback that a browser does not take for a secure context, and the options that teach it. */
export const INSECURE_HOST = "insecure.test";
const launch = launchOptions();
export const WITH_INSECURE_HOST = {
  launchOptions: { ...launch, args: [...(launch.args ?? []), `--host-resolver-rules=MAP ${INSECURE_HOST} 127.0.0.1`] },
};

/** What the page has as `window.bare`. */
export interface Bare<G extends api.GameTypes = api.GameTypes> {
  library: typeof api;
  rules: api.Rules;
  /** These two are set by `join`. */
  room: api.Room<G>;
  /** From the call of `Server.join` to being in the room. */
  joinMs: number;
  /** Set by `freeze`. */
  waking: Promise<Waking>;
}

declare const bare: Bare;

const SCRIPT = `
  import * as library from "./package/src/index.ts";
  window.bare = { library, rules: { load: () => import("./page/src/generated/games.js") } };`;

interface Fixtures {
  /** Starts a server whose page is the bare one. */
  serveBare: (config?: string) => Promise<Server>;
  forward: (server: Server, udp: Udp) => Promise<Forwarder>;
  sleeper: (server: Server) => Promise<Sleeper>;
}

export const test = base.extend<Fixtures, { bareFolder: string }>({
  bareFolder: [
    // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const folder = mkdtempSync(path.join(tmpdir(), "tickwire-bare-"));
      const outfile = path.join(folder, "bare.js");
      buildSync({ stdin: { contents: SCRIPT, resolveDir: web }, bundle: true, format: "esm", outfile });
      writeFileSync(path.join(folder, "index.html"), `<script type="module" src="bare.js"></script>`);
      for (const wasm of ["package/src/wasm/tickwire_bg.wasm", "page/src/generated/games_bg.wasm"]) {
        copyFileSync(path.join(web, wasm), path.join(folder, path.basename(wasm)));
      }
      await use(folder);
      rmSync(folder, { recursive: true, force: true });
    },
    { scope: "worker" },
  ],

  serveBare: ({ serve, bareFolder }, use) => use((config) => serve({ config, page: bareFolder })),

  // oxlint-disable-next-line no-empty-pattern -- As above.
  forward: async ({}, use) => {
    const forwarders: Forwarder[] = [];
    await use(async (server, udp) => {
      const forwarder = await Forwarder.open(server.address, udp);
      forwarders.push(forwarder);
      return forwarder;
    });
    for (const forwarder of forwarders) forwarder.close();
  },

  // oxlint-disable-next-line no-empty-pattern -- As above.
  sleeper: async ({}, use) => {
    const sleepers: Sleeper[] = [];
    await use((server) => sleepers[sleepers.push(new Sleeper()) - 1].open(server.url()));
    await Promise.all(sleepers.map((sleeper) => sleeper.close()));
  },
});

/** A page of Playwright's, or a `Sleeper`. */
interface Tab {
  evaluate<T, A>(run: (argument: A) => T | Promise<T>, argument: A): Promise<T>;
}

export type Joining = Partial<Omit<api.JoinOptions, "rules" | "predict">> & api.ConnectOptions & { rules?: boolean };

/** Joins as ada, by default in the drone room `sky`. */
export function join(page: Tab, joining: Joining = {}): Promise<void> {
  return page.evaluate(async ({ transport, rules, ...options }) => {
    const server = await bare.library.connect(".", { transport });
    const began = performance.now();
    bare.room = await server.join({ game: "drones", name: "ada", room: "sky", ...options, rules: rules ? bare.rules : undefined });
    bare.joinMs = performance.now() - began;
  }, joining);
}

/** Waits until the room has had this many more snapshots or batches of frames. */
export function awaitUpdates(page: Tab, count: number): Promise<void> {
  return page.evaluate(async (more) => {
    const goal = bare.room.stats().updates + more;
    while (bare.room.stats().updates < goal) await new Promise((resolve) => setTimeout(resolve, 20));
  }, count);
}

export interface Waking {
  /** The longest time for which the page did not run. */
  frozenMs: number;
  /** From then until it showed the present. */
  freshMs: number;
  /** Until then and for a second more: the game's events that were told, and the updates that were taken. */
  events: number;
  updates: number;
  /** The ticks that its picture moved on by. */
  ticks: number;
}

/** Freezes a page that is in a real-time match of 60 ticks a second, as a browser does to a hidden tab. */
export async function freeze(page: Sleeper, seconds: number): Promise<Waking> {
  await page.evaluate((ms) => {
    const { room } = bare;
    const look = () => (room.entities(), { at: performance.now(), tick: room.tick, updates: room.stats().updates });
    let before = look();
    let events = 0;
    room.on("event", () => events++);
    const pause = (span: number) => new Promise((resolve) => setTimeout(resolve, span));
    bare.waking = (async () => {
      for (await pause(10); performance.now() - before.at < ms / 2; await pause(10)) [before, events] = [look(), 0];
      const woke = performance.now();
      const isFresh = (now = look()) => now.tick - before.tick > (now.at - before.at - 300) * 0.06;
      while (!isFresh() && room.status.state !== "closed") await pause(10);
      const freshMs = performance.now() - woke;
      await pause(1000);
      const { tick, updates } = look();
      return { frozenMs: woke - before.at, freshMs, events, updates: updates - before.updates, ticks: tick - before.tick };
    })();
  }, seconds * 1000);
  await page.freeze();
  await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
  await page.show();
  return page.evaluate(() => bare.waking);
}
