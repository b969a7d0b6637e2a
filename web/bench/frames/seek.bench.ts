// The time of a seek in a replay of ten minutes. Playing up to that place from the start is the baseline.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { openReplay } from "tickwire";

import { test, tickwire } from "../../tests/harness.ts";
import { row } from "./table.ts";

const SEEKS = 200;

test("a seek in a replay", async () => {
  const folder = mkdtempSync(path.join(tmpdir(), "tickwire-"));
  const file = path.join(folder, "match.twm");
  tickwire("determinism", "--game", "drones", "--ticks", "36000", "--record", file);
  const replay = await openReplay(readFileSync(file));
  rmSync(folder, { recursive: true });

  const timeTo = (seconds: number) => {
    const began = performance.now();
    replay.seek(seconds);
    replay.entities();
    return performance.now() - began;
  };
  const seeks = Array.from({ length: SEEKS }, (_, index) => timeTo((((index * 77) % SEEKS) / SEEKS) * replay.duration));
  const played = Array.from({ length: replay.duration }, (_, second) => timeTo(second));
  console.log(`${replay.duration.toFixed(0)} s, ${replay.entities().length} entities at the end`);
  row("Baseline: from the start to the end, a second at a time", played.reduce((sum, time) => sum + time), "ms");
  row(`The slowest of ${SEEKS} seeks`, Math.max(...seeks), "ms", { atMost: 100 });
});
