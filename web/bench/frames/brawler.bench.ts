// The cost of a frame of the brawler, whose page predicts with the game's real physics, in a room full of bots.

import type { Page } from "@playwright/test";
import type { Room } from "tickwire";

import type { Types } from "../../../examples/brawler/page/schema.ts";
import { examplePage } from "../../tests/example-page.ts";
import { test } from "../../tests/harness.ts";
import { join, record, setLink } from "./probe.ts";
import { costRows, row } from "./table.ts";

type Debugged = { room: Room<Types> };

const brawler = examplePage("brawler");

const SEATS = 16;
const LINK = { rttMs: 150, loss: 0.02 };
const JUMP_EVERY_MS = 1000;
const JUMPS_BEFORE_TURNING = 5;

/** Runs to and fro through the crates, jumping and firing. Returns the number of predicted bodies at each jump. */
async function play(page: Page, until: AbortSignal): Promise<number[]> {
  const predicted: number[] = [];
  await page.mouse.move(1000, 600);
  await page.mouse.down();
  for (let turn = 0; !until.aborted; turn++) {
    const key = turn % 2 === 0 ? "KeyD" : "KeyA";
    await page.keyboard.down(key);
    for (let jump = 0; jump < JUMPS_BEFORE_TURNING && !until.aborted; jump++) {
      await page.keyboard.press("Space", { delay: 50 });
      await page.waitForTimeout(JUMP_EVERY_MS);
      predicted.push(await countPredictedBodies(page));
    }
    await page.keyboard.up(key);
  }
  return predicted;
}

function countPredictedBodies(page: Page): Promise<number> {
  return page.evaluate(() => {
    const { room } = window as unknown as Debugged;
    // The probe takes each call of the room's own `entities` for a frame.
    const { entities } = Object.getPrototypeOf(room) as Room<Types>;
    return entities.call(room).filter((entity) => entity.predicted && "vx" in entity).length;
  });
}

test("a full room of the brawler", async ({ serve, page }) => {
  // The page's player takes the one seat that the bots leave.
  const server = await serve(brawler("--bots", String(SEATS - 1)));
  await join(page, server, { room: "bench" });
  await setLink(page, LINK);

  const measuring = new AbortController();
  const playing = play(page, measuring.signal);
  const frames = await record(page).finally(() => measuring.abort());
  const predicted = await playing;
  costRows("16 heroes and 200 crates, at 150 ms RTT and 2% loss", frames, { median: 3 });
  const players = await page.evaluate(() => (window as unknown as Debugged).room.players.length);
  row("  players", players, "", { atLeast: SEATS });
  row("  predicted bodies, mean", predicted.reduce((sum, count) => sum + count) / predicted.length, "", { atLeast: 2 });
});
