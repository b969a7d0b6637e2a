// How long a fallback to WebSocket takes, and how long a frozen page takes to show the present again.

import { setTimeout as sleep } from "node:timers/promises";

import { awaitUpdates, type Bare, freeze, INSECURE_HOST, join, test, WITH_INSECURE_HOST } from "../../tests/bare.ts";
import { TRANSPORTS } from "../../tests/realtime.ts";

declare const bare: Bare;

const FROZEN_SECONDS = Number(process.env.FROZEN_SECONDS ?? 60);

test.use(WITH_INSECURE_HOST);

test("the time of a fallback", async ({ serveBare, forward, tab }) => {
  const server = await serveBare();
  const paths = {
    "nothing in the way": (await forward(server, "passed")).url,
    "UDP dropped": (await forward(server, "dropped")).url,
    "UDP refused": (await forward(server, "refused")).url,
    "no secure context": server.url().replace("127.0.0.1", INSECURE_HOST),
  };
  const rows: Record<string, object> = {};
  for (const [name, url] of Object.entries(paths)) {
    const page = await tab(url);
    await join(page, { name });
    rows[name] = await page.evaluate(() => ({ "ms to join": Math.round(bare.joinMs), transport: bare.room.transport }));
    await page.close();
  }
  console.log("From the call of `join` to being in the room, with the loading of the wasm:");
  console.table(rows);
});

test("the time to wake", async ({ serveBare, sleeper }) => {
  const server = await serveBare("[rooms]\nbots = 64");
  const rows: Record<string, object> = {};
  const wakings = TRANSPORTS.map(async (transport, index) => {
    // They sleep side by side, but must not wake together.
    await sleep(index * 4000);
    const page = await sleeper(server);
    await join(page, { transport, room: transport, rules: true });
    // With nobody connected, the match would pause.
    await server.client("--game", "drones", "--name", "bob", "--room", transport, "--spectate").next("state");
    await awaitUpdates(page, 30);
    const { frozenMs, freshMs, events, updates } = await freeze(page, FROZEN_SECONDS);
    const status = await page.evaluate(() => bare.room.status);
    const outcome = status.state === "connected" ? status.state : status.reason.code;
    rows[transport] = { "frozen ms": Math.round(frozenMs), "ms to a fresh state": Math.round(freshMs), outcome, events, updates };
    await page.evaluate(() => bare.room.leave());
  });
  await Promise.all(wakings);
  console.log("In a room of 64 drones. Events and updates are counted from the waking until a second after it is fresh:");
  console.table(rows);
});
