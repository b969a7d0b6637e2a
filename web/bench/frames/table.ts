// Prints measurements beside their targets.

import { expect } from "../../tests/harness.ts";
import type { Frame } from "./probe.ts";

export type Target = { readonly atMost: number } | { readonly atLeast: number };

export function row(what: string, value: number, unit: string, target?: Target): void {
  let verdict = "";
  if (target) {
    const isMet = "atMost" in target ? value <= target.atMost : value >= target.atLeast;
    verdict = `${"atMost" in target ? `≤ ${target.atMost}` : `≥ ${target.atLeast}`} ${isMet ? "ok" : "MISSED"}`;
    expect.soft(isMet, `${what.trim()}: ${value} ${unit}`).toBe(true);
  }
  console.log(`${what.padEnd(64)}${value.toFixed(2).padStart(9)} ${unit.padEnd(4)}${verdict}`.trimEnd());
}

export function costRows(
  what: string,
  frames: readonly Frame[],
  targets: { median?: number; p99?: number } = {},
): void {
  const costs = frames.map(({ busyMs }) => busyMs).sort((a, b) => a - b);
  const seconds = ((frames.at(-1)?.time ?? 0) - (frames[0]?.time ?? 0)) / 1000;
  console.log(`${what}: ${frames.length} frames, ${(frames.length / seconds).toFixed(1)} a second`);
  for (const [name, share] of [
    ["median", 0.5],
    ["p99", 0.99],
  ] as const) {
    const [cost, atMost] = [costs[Math.ceil(share * costs.length) - 1] ?? NaN, targets[name]];
    row(`  netcode and simulation per frame, ${name}`, cost, "ms", atMost === undefined ? undefined : { atMost });
  }
}
