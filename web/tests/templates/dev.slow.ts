// `tickwire dev` in the 2D template's crate, which TICKWIRE_GAME names.

import { readFileSync, writeFileSync } from "node:fs";
import path from "node:path";

import type { Page } from "@playwright/test";

import { Command, expect, test } from "../harness.ts";
import { field, shownTick } from "../inspector.ts";

const game = process.env.TICKWIRE_GAME!;

function edit(file: string, from: string, to: string): void {
  const text = readFileSync(path.join(game, file), "utf8");
  expect(text).toContain(from);
  writeFileSync(path.join(game, file), text.replace(from, to));
}

/** Skips to the next line that fits, and gives its last word. */
async function until(dev: Command, pattern: RegExp): Promise<string> {
  for (;;) {
    const line = await dev.line();
    console.log(`dev: ${line}`);
    if (pattern.test(line)) return line.split(" ").at(-1)!;
    expect(line, dev.log).not.toMatch(/failed|did not/);
  }
}

/** Steers the inspector's player up and down, until it has had this speed. */
async function expectTopSpeed(inspector: Page, speed: number): Promise<void> {
  await expect(async () => {
    const key = (await field(inspector, "y")) > -3 ? "ArrowDown" : "ArrowUp";
    await inspector.keyboard.down(key);
    const reached = expect.poll(async () => Math.abs(await field(inspector, "vy")), { timeout: 2000, intervals: [20] });
    await reached.toBeCloseTo(speed, 1).finally(() => inspector.keyboard.up(key));
  }).toPass({ timeout: 30_000 });
}

test("a saved change is played in the same match, a mistake is shown, and a new shape starts anew", async ({ tab }) => {
  const dev = new Command(["dev", "--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"], undefined, game);
  try {
    const inspector = await tab(await until(dev, /^inspector /));
    const pageUrl = await until(dev, /^page /);
    await expect(inspector.locator("#standing")).toContainText("you have seat 0");
    await inspector.locator("#entity").selectOption({ index: 1 });
    await expectTopSpeed(inspector, 6);

    await until(dev, /^the page is built/);
    const page = await tab(pageUrl);
    await expect(page.getByRole("status")).toContainText("Get the coin");
    await expect(inspector.locator("#standing")).toContainText("2 in seats");
    const seats = await inspector.getByLabel("Seen by").innerText();
    const before = await shownTick(inspector);

    const reloaded = page.waitForEvent("load", { timeout: 0 });
    const saved = performance.now();
    edit("src/lib.rs", "TOP_SPEED: f32 = 6.0", "TOP_SPEED: f32 = 2.0");
    await until(dev, /the match goes on$/);
    await reloaded;
    await expect(page.getByRole("status")).toContainText("Get the coin");
    console.log(`from the save to playing in the page: ${((performance.now() - saved) / 1000).toFixed(1)} s`);
    await expectTopSpeed(inspector, 2);
    expect(await inspector.getByLabel("Seen by").innerText()).toBe(seats);
    expect(await shownTick(inspector)).toBeGreaterThan(before);

    await inspector.locator("#entity").selectOption({ index: 2 });
    const start = await field(inspector, "x");
    await page.keyboard.down("ArrowRight");
    await expect.poll(() => field(inspector, "x")).toBeGreaterThan(start + 1);
    await page.keyboard.up("ArrowRight");

    edit("src/lib.rs", "f32 = 2.0", "f32 = two");
    await until(dev, /the old build plays on$/);
    expect(dev.log).toContain("cannot find value `two`");
    await expect(inspector.getByRole("alert")).toContainText("cannot find value `two`");
    await expect(page.locator("#tickwire-dev")).toContainText("cannot find value `two`");
    const failed = await shownTick(inspector);
    await expect.poll(() => shownTick(inspector)).toBeGreaterThan(failed + 30);

    const reloadedAgain = page.waitForEvent("load", { timeout: 0 });
    edit("src/lib.rs", "    coins: u8,\n", "    coins: u8,\n    #[predict]\n    luck: f32,\n");
    edit("src/lib.rs", "{ coins: 0 }", "{ coins: 0, luck: 1.0 }");
    edit("src/lib.rs", "f32 = two", "f32 = 2.0");
    await until(dev, /the state's shape has changed.*so a new match begins$/);
    await expect(inspector.locator("#build")).toContainText("a new match begins");
    await expect(inspector.getByRole("alert")).toBeHidden();
    await expect.poll(() => shownTick(inspector)).toBeLessThan(failed);
    await reloadedAgain;
    await expect(page.getByRole("status")).toContainText("Get the coin");
    await expect(inspector.locator("#standing")).toContainText("2 in seats");
  } finally {
    await dev.stop();
  }
});
