// The server's CPU for Chromium's WebTransport clients, beside that for native ones with the same workload.

import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import type { Page } from "@playwright/test";

import { type Bare, test } from "../../tests/bare.ts";
import { expect, type Server } from "../../tests/harness.ts";

declare const bare: Bare;

const BINARY = process.env.TICKWIRE_BIN ?? "";
const CLIENTS = Number(process.env.CLIENTS ?? 32);
const SECONDS = Number(process.env.MEASURE_SECONDS ?? 15);
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const WARM_UP_SECONDS = 4;

/** Per client and second. */
const COLUMNS = {
  "CPU µs": ["process_cpu_seconds_total", 1e6],
  "datagrams down": ["tickwire_datagrams_total", 1],
  "bytes down": ["tickwire_sent_bytes_total", 1],
  "bytes up": ["tickwire_received_bytes_total", 1],
  "late inputs": ["tickwire_late_inputs_total", 1],
} as const;
type Row = Record<string, number>;

async function scrape(server: Server): Promise<(name: string) => number> {
  const text = await (await fetch(new URL("/metrics", server.admin))).text();
  return (name) => Number(new RegExp(`^${name} (.*)$`, "m").exec(text)?.[1]);
}

async function awaitConnections(server: Server, count: number): Promise<void> {
  await expect.poll(async () => (await scrape(server))("tickwire_connections"), { intervals: [100] }).toBe(count);
}

async function measure(server: Server): Promise<Row> {
  await awaitConnections(server, CLIENTS);
  await sleep(WARM_UP_SECONDS * 1000);
  const [before, began] = [await scrape(server), performance.now()];
  await sleep(SECONDS * 1000);
  const [after, seconds] = [await scrape(server), (performance.now() - began) / 1000];
  expect([after("tickwire_connections"), after("tickwire_rooms")]).toEqual([CLIENTS, 1]);
  const rate = (name: string) => (after(name) - before(name)) / seconds / CLIENTS;
  return Object.fromEntries(Object.entries(COLUMNS).map(([title, [name, scale]]) => [title, +(rate(name) * scale).toFixed(1)]));
}

async function native(server: Server): Promise<Row> {
  const flags = `--game drones --clients ${CLIENTS} --room-size ${CLIENTS} --seconds ${WARM_UP_SECONDS + SECONDS + 3}`;
  const load = promisify(execFile)(BINARY, ["loadtest", "--server", server.address, ...flags.split(" ")]);
  return (await Promise.all([measure(server), load]))[0];
}

/** Each client has a QUIC connection of its own, and plays as the drone game's bot does. */
async function browser(server: Server, page: Page): Promise<Row> {
  const swarm = await page.evaluateHandle(async (seats) => {
    const host = await bare.library.connect(".", { transport: "webtransport" });
    const rooms: Bare["room"][] = [];
    while (rooms.length < seats) {
      rooms.push(await host.join({ game: "drones", name: `load-${rooms.length}`, room: "load", options: { seats } }));
    }
    const turning = new Set(rooms);
    setInterval(() => {
      for (const room of rooms) {
        const turns = Math.random() < 0.05;
        if (turning.delete(room) || turns) room.setInput({ turn: turns ? 2 * Math.random() - 1 : 0, fire: true });
        if (turns) turning.add(room);
      }
    }, 1000 / 60);
    return rooms;
  }, CLIENTS);
  const row = await measure(server);
  const troubled = await swarm.evaluate((rooms) => rooms.filter((room) => room.stats().reconnects > 0).length);
  expect(troubled, "clients that reconnected; this machine needs fewer CLIENTS").toBe(0);
  await swarm.evaluate((rooms) => rooms.forEach((room) => room.leave()));
  await page.close();
  return row;
}

test("the cost of a WebTransport client", async ({ serveBare, tab }) => {
  expect(BINARY, "TICKWIRE_BIN, which names the server to measure").not.toBe("");
  const server = await serveBare();
  const rows: Record<string, Row> = {};
  const ratios: number[] = [];
  for (let round = 1; round <= ROUNDS; round++) {
    const baseline = (rows[`native ${round}`] = await native(server));
    await awaitConnections(server, 0);
    const chromium = (rows[`WebTransport ${round}`] = await browser(server, await tab(server)));
    await awaitConnections(server, 0);
    ratios.push(chromium["CPU µs"] / baseline["CPU µs"]);
  }
  console.log(`${CLIENTS} clients in one drone room for ${SECONDS} s. The server's figures per client and second:`);
  console.table(rows);
  const median = ratios.toSorted((a, b) => a - b)[Math.floor(ROUNDS / 2)];
  console.log(`WebTransport / native: ${median.toFixed(2)} (median of ${ratios.map((ratio) => ratio.toFixed(2)).join(", ")})`);
});
