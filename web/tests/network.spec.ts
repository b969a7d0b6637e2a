// The browser's connection: its fallback, its reconnects, its sleep and its prediction.

import { rmSync } from "node:fs";

import type { Page } from "@playwright/test";
import type { EntityBase, GameTypes, TickwireError } from "tickwire";

import { awaitUpdates, type Bare, freeze, INSECURE_HOST, join, test, WITH_INSECURE_HOST } from "./bare.ts";
import { expect } from "./harness.ts";
import { TRANSPORTS } from "./realtime.ts";

type Drone = EntityBase & Record<"x" | "y" | "vx" | "vy", number>;
declare const bare: Bare<Omit<GameTypes, "entity" | "input"> & { entity: Drone; input: { turn: number; fire: boolean } }>;

test.use(WITH_INSECURE_HOST);

const route = (page: Page) => page.evaluate(() => [bare.room.transport, bare.room.fallbackReason]);
const status = (page: Page) => page.evaluate(() => bare.room.status);
const stats = (page: Page) => page.evaluate(() => bare.room.stats());

test.describe("it falls back to WebSocket and says why", () => {
  for (const udp of ["dropped", "refused"] as const) {
    test(`when UDP is ${udp}`, async ({ serveBare, forward, tab }) => {
      const page = await tab((await forward(await serveBare(), udp)).url);
      await join(page);
      expect(await route(page)).toEqual(["websocket", expect.stringContaining("UDP may be blocked")]);
      await awaitUpdates(page, 5);
    });
  }

  test("outside a secure context", async ({ serveBare, tab }) => {
    const page = await tab((await serveBare()).url().replace("127.0.0.1", INSECURE_HOST));
    await expect(join(page, { transport: "webtransport" })).rejects.toThrow("not a secure context");
    await join(page);
    expect(await route(page)).toEqual(["websocket", expect.stringContaining("not a secure context")]);
    await awaitUpdates(page, 5);
  });

  test("in a browser without WebTransport", async ({ serveBare, tab }) => {
    const page = await tab(await serveBare());
    await page.evaluate(() => Reflect.deleteProperty(window, "WebTransport"));
    await join(page);
    expect(await route(page)).toEqual(["websocket", "this browser has no WebTransport"]);
  });

  test("on a server without WebTransport", async ({ serveBare, tab }) => {
    const page = await tab(await serveBare("[web]\nwebtransport = false"));
    await join(page);
    expect(await route(page)).toEqual(["websocket", "the server does not offer WebTransport"]);
  });
});

test("on localhost it takes WebTransport", async ({ serveBare, tab }) => {
  const page = await tab((await serveBare()).url().replace("127.0.0.1", "localhost"));
  await join(page);
  expect(await route(page)).toEqual(["webtransport", null]);
});

for (const transport of TRANSPORTS) {
  test.describe(`over ${transport}`, () => {
    test("a refusal has its code, and leaving gives up the seat", async ({ serveBare, tab }) => {
      const server = await serveBare();
      const bob = server.client("--game", "drones", "--name", "bob", "--room", "sky");
      await bob.next("state");
      const page = await tab(server);
      const refusal = await page.evaluate(async (only) => {
        const host = await bare.library.connect(".", { transport: only });
        return host.join({ game: "drones", name: "bob", room: "sky" }).catch((error: TickwireError) => error.code);
      }, transport);
      expect(refusal).toBe("name_taken");

      await join(page, { transport });
      await bob.next<{ players: unknown[] }>("roster", ({ players }) => players.length === 2);
      await page.evaluate(() => bare.room.leave());
      expect(await bob.next("roster")).toMatchObject({ players: [{ name: "bob" }] });
      await expect(page.evaluate(() => bare.room.chat("hello"))).rejects.toThrow("the player left");
    });

    test("a frozen page resumes from a fresh state", async ({ serveBare, sleeper }) => {
      const server = await serveBare("[rooms]\nidle_seconds = 2\nbots = 16");
      const page = await sleeper(server);
      await join(page, { transport, rules: true, options: { seats: 16 } });
      // With nobody connected, the match would pause.
      await server.client("--game", "drones", "--name", "bob", "--room", "sky", "--spectate").next("state");
      await awaitUpdates(page, 10);
      await page.evaluate(() => void bare.room.on("missed", () => (document.title = "missed")));
      const waking = await freeze(page, 6);
      expect(await page.evaluate(() => document.title)).toBe("missed");
      expect(waking.ticks).toBeGreaterThan(6 * 60);
      expect(waking.updates, "updates, of 30 a second").toBeLessThan(waking.ticks / 2 - 4 * 30);
      expect(await page.evaluate(() => [bare.room.status.state, bare.room.stats().reconnects])).toEqual(["connected", 1]);
    });

    test("a lost link shows as reconnecting, and loses no request", async ({ serveBare, forward, tab }) => {
      const link = await forward(await serveBare(), "passed");
      const page = await tab(link.url);
      await join(page, { transport });
      await awaitUpdates(page, 5);
      const seat = await page.evaluate(() => bare.room.seat);

      link.isCut = true;
      const chat = await page.evaluateHandle(() => {
        const heard: string[] = [];
        bare.room.on("chat", ({ text }) => heard.push(text));
        return { heard, said: bare.room.chat("anyone?") };
      });
      await expect.poll(() => status(page)).toMatchObject({ state: "reconnecting", reason: { code: "timeout" } });
      link.isCut = false;
      await chat.evaluate(({ said }) => said);
      await awaitUpdates(page, 5);
      expect(await chat.evaluate(({ heard }) => heard)).toEqual(["anyone?"]);
      expect(await page.evaluate(() => [bare.room.seat, bare.room.status.state])).toEqual([seat, "connected"]);
    });

    test("a server that comes back without its data says why the seat is gone", async ({ serveBare, tab }) => {
      const server = await serveBare();
      const page = await tab(server);
      await join(page, { transport });
      await server.stop();
      await expect.poll(() => status(page)).toMatchObject({ state: "reconnecting", reason: { code: "shutdown" } });
      rmSync(server.data, { recursive: true });
      await server.start();
      await expect.poll(() => status(page)).toMatchObject({ state: "closed", reason: { code: "unauthorized" } });
    });

    test("a browser and a native client agree on every checksum of fruit", async ({ serveBare, tab }) => {
      const server = await serveBare("[rooms]\nchecksum_seconds = 0.1");
      const page = await tab(server);
      await join(page, { transport, game: "fruit", rules: true, sync: "inputs" });
      const bob = server.client("--game", "fruit", "--name", "bob", "--room", "sky");
      await bob.next("state");
      await awaitUpdates(page, 5);
      await page.evaluate(() => bare.room.simulate({ rttMs: 120, loss: 0.05 }));
      for (let drop = 0; drop < 12; drop++) {
        bob.send({ command: { drop: 0.4 + (drop % 3) / 20 } });
        await page.evaluate((at) => bare.room.command({ drop: at }), 0.4 + (drop % 4) / 20);
        await awaitUpdates(page, 6);
      }
      const fruit = await page.evaluate(() => bare.room.entities().filter(({ kind }) => kind === "fruit"));
      expect(new Set(fruit.map(({ seat }) => seat))).toEqual(new Set([0, 1]));
      const { checksums, rollbacks, desyncs, rttMs } = await stats(page);
      expect(checksums).toBeGreaterThan(20);
      expect(rollbacks).toBeGreaterThan(0);
      expect(rttMs).toBeGreaterThan(100);
      expect(desyncs).toBe(0);
      // The native client reports a checksum that differs to the server.
      expect(await (await fetch(new URL("/metrics", server.admin))).text()).toMatch(/^tickwire_desyncs_total 0$/m);
    });
  });
}

test("between turns, a dead WebSocket is noticed by its missing answer", async ({ serveBare, forward, tab }) => {
  const link = await forward(await serveBare(), "refused");
  const page = await tab(link.url);
  await join(page, { game: "tictactoe", transport: "websocket" });
  await page.waitForFunction(() => bare.room.view);
  link.isCut = true;
  const chat = await page.evaluateHandle(() => ({ said: bare.room.chat("anyone?") }));
  await expect.poll(() => status(page)).toMatchObject({ state: "reconnecting" });
  link.isCut = false;
  await chat.evaluate(({ said }) => said);
});

test("a join to a server that has gone names it", async ({ serveBare, tab }) => {
  const server = await serveBare();
  const page = await tab(server);
  await join(page);
  const host = await page.evaluateHandle(() => bare.library.connect());
  await server.stop("SIGKILL");
  await expect.poll(() => status(page)).toMatchObject({ state: "reconnecting" });
  const joining = host.evaluate((gone) => gone.join({ game: "drones", name: "bob" }));
  await expect(joining).rejects.toThrow(`no server answers at ${server.url()}`);
});

test("a tab that is hidden and frozen at once has let go of its controls", async ({ serveBare, sleeper }) => {
  const server = await serveBare();
  const page = await sleeper(server);
  await join(page);
  await page.evaluate(() => bare.room.setInput({ fire: true }));
  const bob = server.client("--game", "drones", "--name", "bob", "--room", "sky");
  const isFiring = ({ entities }: { entities: EntityBase[] }) => entities.some(({ kind }) => kind === "bullet");
  await bob.next("state", isFiring);
  await page.freeze();
  // A held trigger fires on every fifteenth snapshot. The wait ends long before the server gives up a silent client.
  let quiet = 0;
  for (let seen = 0; seen < 180 && quiet < 45; seen++) quiet = isFiring(await bob.next("state")) ? 0 : quiet + 1;
  expect(quiet).toBe(45);
});

test.describe("the predict callback", () => {
  test("runs the own drone ahead, from each snapshot anew", async ({ serveBare, tab }) => {
    const page = await tab(await serveBare());
    const seen = await page.evaluateHandle(async () => {
      const calls = new Set<string>();
      bare.room = await (await bare.library.connect()).join({
        game: "drones",
        name: "ada",
        // No real drone can do this, so the picture shows who moved it.
        predict: (entity, input, dt) => {
          calls.add(`${entity.kind} ${Math.round(1 / dt)} ${input.turn}`);
          entity.vx = 1000;
          entity.vy = Math.max(entity.vy, 1000) + 1;
        },
      });
      bare.room.simulate({ rttMs: 200, loss: 0 });
      bare.room.setInput({ turn: 0.5 });
      return calls;
    });
    await awaitUpdates(page, 150);
    const [shown, told] = await page.evaluate(() => [bare.room.entities()[0], bare.room.serverEntities()[0]]);
    expect(Math.abs(told.vx)).toBeLessThan(100);
    expect(shown.vx).toBeCloseTo(1000);
    const ticksAhead = shown.vy - 1000;
    expect(ticksAhead, "at least the round trip").toBeGreaterThan(12);
    expect(ticksAhead, "far fewer than the 300 ticks played").toBeLessThan(100);
    expect(await seen.evaluate((calls) => [...calls])).toContain("drone 60 0.5");
  });

  test("that traps closes its room, and no other", async ({ serveBare, tab }) => {
    const page = await tab(await serveBare());
    await join(page);
    const end = await page.evaluate(async () => {
      // A module whose start function is the one instruction that a Rust panic ends in.
      const trap = [0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 8, 1, 0, 10, 5, 1, 3, 0, 0, 11];
      const module = new WebAssembly.Module(Uint8Array.from(trap));
      const predict = () => void new WebAssembly.Instance(module);
      const room = await (await bare.library.connect()).join({ game: "drones", name: "bob", room: "sky", predict });
      return new Promise((resolve) => room.on("status", resolve));
    });
    expect(end).toMatchObject({ state: "closed", reason: { code: "game_fault" } });
    await awaitUpdates(page, 10);
    await expect.poll(() => page.evaluate(() => bare.room.players.map(({ name }) => name))).toEqual(["ada"]);
  });
});

test("a game without options has an empty object of them once its match begins", async ({ serve, bareFolder, tab }) => {
  const page = await tab(await serve({ program: "air-hockey", args: ["--page", bareFolder] }));
  await join(page, { game: "air-hockey" });
  await expect.poll(() => page.evaluate(() => bare.room.options)).toEqual({});
});
