// The cost of a frame of fruit, with both boards full and both players dropping.

import type { Page } from "@playwright/test";
import type { Room } from "tickwire";

import type { FruitMerge } from "../../page/src/games/fruit/types.ts";
import { test } from "../../tests/harness.ts";
import { join, record, setLink } from "./probe.ts";
import { costRows, row } from "./table.ts";

type Debugged = { room: Room<FruitMerge> };

/** A board is full when it has this many fruit, and they cover this share of the area under the line. */
const FULL = { fruit: 30, cover: 0.65 };
const FILL_EVERY_MS = 150;
const PLAY_EVERY_MS = 1000;
/** The opponent's drops arrive late, so each costs a rollback. */
const LINK = { rttMs: 150, loss: 0.05 };

/** By seat. */
function boardsOf(page: Page): Promise<{ fruit: number; cover: number; lost: boolean }[]> {
  return page.evaluate(() => {
    const entities = (window as unknown as Debugged).room.serverEntities();
    return entities
      .filter((entity) => entity.kind === "board")
      .map(({ seat, width, line, lost }) => {
        const fruit = entities.filter((entity) => entity.kind === "fruit").filter((fruit) => fruit.seat === seat);
        const area = fruit.reduce((sum, { radius }) => sum + Math.PI * radius ** 2, 0);
        return { fruit: fruit.length, cover: area / (width * line), lost };
      });
  });
}

test("two boards of fruit", async ({ serve, page }) => {
  const server = await serve();
  // With the usual two seconds, a full board would be lost before it had been measured.
  await join(page, server, { game: "fruit", room: "bench", options: { overflow_seconds: 60 } });
  const opponent = server.client("--game", "fruit", "--room", "bench", "--name", "opponent");
  await opponent.next("joined");
  await setLink(page, LINK);
  costRows("Baseline: two empty boards", await record(page));

  let drops = 0;
  const drop = async (seat: number) => {
    // Steps of the golden ratio spread the drops evenly, and are the same in every run.
    const command = { drop: (++drops * 0.618034) % 1 };
    if (seat === 1) opponent.send({ command });
    else
      await page.evaluate(
        (command) => void (window as unknown as Debugged).room.command(command).catch(() => {}),
        command,
      );
  };
  for (;;) {
    const boards = await boardsOf(page);
    if (boards.some(({ lost }) => lost)) throw new Error("a board was lost before both were full");
    const wanting = [...boards.entries()].filter(([, { fruit, cover }]) => fruit < FULL.fruit || cover < FULL.cover);
    if (wanting.length === 0) break;
    for (const [seat] of wanting) await drop(seat);
    await page.waitForTimeout(FILL_EVERY_MS);
  }

  const rollbacks = () => page.evaluate(() => (window as unknown as Debugged).room.stats().rollbacks);
  const [atStart, rollbacksBefore] = [await boardsOf(page), await rollbacks()];
  const playing = setInterval(() => void drop(drops % 2), PLAY_EVERY_MS / 2);
  const frames = await record(page).finally(() => clearInterval(playing));
  const atEnd = await boardsOf(page);
  if (atEnd.some(({ lost }) => lost)) throw new Error("a board was lost while it was measured; use fewer seconds");
  costRows("Two full boards, a drop a second on each, at 150 ms RTT and 5% loss", frames, { median: 3, p99: 12 });
  const boards = [...atStart, ...atEnd];
  row("  fewest fruit on a board, at the start or the end", Math.min(...boards.map(({ fruit }) => fruit)), "");
  row("  least cover of a board, at the start or the end", 100 * Math.min(...boards.map(({ cover }) => cover)), "%");
  row("  rollbacks", (await rollbacks()) - rollbacksBefore, "", { atLeast: 1 });
});
