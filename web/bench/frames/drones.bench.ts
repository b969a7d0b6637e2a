// The cost and the smoothness of a frame of drones.

import { test } from "../../tests/harness.ts";
import { type Debugged, join, record, setLink } from "./probe.ts";
import { type Smoothness, smoothness } from "./smoothness.ts";
import { costRows, row, type Target } from "./table.ts";

const PERFECT = { rttMs: 0, loss: 0 };
const POOR = { rttMs: 150, loss: 0.05 };
/** The server averages loss over 400 snapshots, and repeats its records only once that shows a lossy link. */
const LOSS_SETTLE_MS = 30_000;

function smoothnessRows({ smooth, frozen, jumped, smoothButForBounces }: Smoothness, target?: Target): void {
  row("  frames in which no remote drone froze or jumped", smoothButForBounces, "%", target);
  row("    if turning back at a bounce counts as a freeze", smooth, "%");
  row("      with a freeze", frozen, "%");
  row("      with a jump", jumped, "%");
}

test("one drone", async ({ serve, page }) => {
  await join(page, await serve(), { game: "drones" });
  await page.keyboard.down("Space");
  await setLink(page, PERFECT);
  costRows("Baseline: one drone, firing", await record(page));
});

test("64 drones", async ({ serve, page }) => {
  await join(page, await serve({ args: ["--bots", "64"] }), { game: "drones" });
  await page.waitForFunction(() => (window as unknown as Debugged).room.players.length === 64);
  const options = await page.evaluate(() => (window as unknown as Debugged).room.options);
  if (!options) throw new Error("the match has not begun");
  await page.keyboard.down("Space");

  await setLink(page, PERFECT);
  const perfect = await record(page);
  costRows("64 drones, all firing, on a perfect link", perfect, { median: 0.5, p99: 2 });
  smoothnessRows(smoothness(perfect, "drawn", options));

  await setLink(page, POOR, LOSS_SETTLE_MS);
  const poor = await record(page, true);
  costRows("64 drones, all firing, at 150 ms RTT and 5% loss", poor, { p99: 2 });
  smoothnessRows(smoothness(poor, "drawn", options), { atLeast: 99 });
  // If raw snapshots passed for smooth, the measure would prove nothing.
  row("  control: the same, without interpolation", smoothness(poor, "raw", options).smoothButForBounces, "%", { atMost: 90 });
});
