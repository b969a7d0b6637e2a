// The inspector, on games in 2D, in 3D and in turns.

import type { Page } from "@playwright/test";

import { expect, test } from "./harness.ts";
import { colours, field, figure, openInspector, shownTick } from "./inspector.ts";

async function chooseOwn(page: Page, kind: string): Promise<void> {
  const own = page.locator("#entity option", { hasText: new RegExp(`^${kind} \\d+, seat 0$`) });
  await page.locator("#entity").selectOption((await own.first().getAttribute("value"))!);
}

test("it plays the brawler from the keyboard, with bots, on a slow link", async ({ serve, tab }) => {
  const page = await openInspector(tab, await serve({ program: "brawler" }), { role: "play" });
  await expect(page.locator("#standing")).toContainText("you have seat 0");
  await chooseOwn(page, "hero");
  const start = await field(page, "x");
  await page.keyboard.down("ArrowRight");
  await expect.poll(() => field(page, "x")).toBeGreaterThan(start + 1);
  await page.keyboard.up("ArrowRight");

  await page.getByLabel("Bots").fill("5");
  await page.getByLabel("Delay").fill("150");
  await page.getByLabel("Loss").fill("2");
  await page.keyboard.press("Enter");
  await expect(page.locator("#standing")).toHaveText(/^6 in seats.*round trip (1[5-9]|2\d)\d ms/);
  await expect.poll(() => colours(page)).toEqual(expect.arrayContaining(["level", "asleep"]));
  // From afar a hero is too small to show its colour.
  await page.getByLabel("Follow it").check();
  await page.locator("#stage").hover();
  for (let notch = 0; notch < 10; notch++) await page.mouse.wheel(0, -100);
  await expect(async () => {
    await chooseOwn(page, "hero");
    await expect.poll(() => colours(page), { timeout: 2000 }).toContain("chosen");
    await page.locator("#entity").selectOption("");
    await expect.poll(() => colours(page), { timeout: 2000 }).toEqual(expect.arrayContaining(["predicted", "ghost"]));
  }).toPass({ timeout: 30_000 });
  for (const [graph, part] of [
    ["bytes", "hero"],
    ["bytes", "predicted sets"],
    ["fields", "hero.x"],
    ["times", "step"],
    ["times", "send"],
  ]) {
    await expect.poll(() => figure(page, graph, part), `${graph}: ${part}`).toBeGreaterThan(0);
  }

  await chooseOwn(page, "hero");
  await page.getByLabel("Seen by").selectOption("0");
  await expect(page.locator("#values tr", { hasText: "ammo" })).toContainText("sent");
  await page.getByLabel("Seen by").selectOption("1");
  await expect(page.locator("#values tr", { hasText: "ammo" })).toContainText("hidden");
});

test("it pauses, steps, and scrubs back to the values that it showed", async ({ serve, tab }) => {
  const server = await serve();
  const ada = server.client("--game", "drones", "--room", "den", "--name", "ada");
  await ada.next("state");
  const page = await openInspector(tab, server);
  await expect(page.locator("#standing")).toHaveText("1 in seats");
  await chooseOwn(page, "drone");
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  const paused = await shownTick(page);
  const place = await page.locator("#values").innerText();

  await page.getByRole("button", { name: "Step" }).click();
  await expect.poll(() => shownTick(page)).toBe(paused + 1);
  expect(await page.locator("#values").innerText()).not.toBe(place);
  await page.getByRole("button", { name: "Resume" }).click();
  await ada.next<{ tick: number }>("state", ({ tick }) => tick > paused + 90);

  await page.getByLabel("Tick", { exact: true }).fill(String(paused));
  await expect(page.locator("#values")).toHaveText(place, { useInnerText: true });
  await page.getByRole("button", { name: "Back" }).click();
  await expect.poll(() => shownTick(page)).toBe(paused - 1);
  await page.getByRole("button", { name: "Live" }).click();
  await expect.poll(() => shownTick(page)).toBeGreaterThan(paused + 90);
});

test("a pause ends when its page is closed", async ({ serve, tab }) => {
  const server = await serve();
  const ada = server.client("--game", "drones", "--room", "den", "--name", "ada");
  await ada.next("state");
  const page = await openInspector(tab, server);
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(page.getByRole("button", { name: "Resume" })).toBeVisible();
  const paused = await shownTick(page);
  await page.goto("about:blank");
  await ada.next<{ tick: number }>("state", ({ tick }) => tick > paused + 10);
});

test("it keeps its seat and its bots' through a reload and a restart", async ({ serve, tab }) => {
  const server = await serve();
  const page = await openInspector(tab, server, { game: "cubes", role: "play", bots: "2" });
  await expect(page.locator("#standing")).toContainText("3 in seats · you have seat");
  const seats = await page.getByLabel("Seen by").innerText();
  await expect.poll(() => colours(page)).toEqual(expect.arrayContaining(["level", "asleep", "predicted"]));

  await page.reload();
  await expect.poll(() => colours(page)).toContain("asleep");
  await server.stop();
  await expect(page.locator("#problem")).toContainText("does not answer");
  await server.start();
  await expect(page.locator("#problem")).toBeEmpty();
  await expect(page.locator("#standing")).toContainText("3 in seats · you have seat");
  expect(await page.getByLabel("Seen by").innerText()).toBe(seats);
  await expect(page.locator("#log")).not.toContainText("bot");
});

test("it plays a turn-based game by its legal moves, behind the admin token", async ({ serve, tab }) => {
  const token = "a secret of this test";
  const server = await serve({ config: `admin_token = "${token}"` });
  const page = await openInspector(tab, server, { game: "tictactoe", role: "play" });
  await expect(page.locator("#problem")).toHaveText("This server asks for its admin token.");
  await page.getByLabel("Admin token").fill(token);
  await page.keyboard.press("Enter");
  await expect(page.locator("#standing")).toContainText("you have seat 0");
  await page.getByLabel("Bots").fill("1");
  await page.keyboard.press("Enter");

  await page.getByRole("button", { name: "b2", exact: true }).click();
  await expect(page.getByLabel("The view")).toContainText("ply: 2");
  await page.getByLabel("A command").fill(`"<b>b2</b>"`);
  await page.keyboard.press("Enter");
  await expect(page.locator("#log li").first()).toContainText("refused");
  // The refused command was a step too.
  await expect(async () => {
    await page.getByRole("button", { name: "Back" }).click();
    await expect(page.getByLabel("The view")).toContainText("ply: 1", { timeout: 2000 });
  }).toPass();
});

test("a desync report opens at its tick, with both values", async ({ serve, tab }) => {
  const page = await openInspector(tab, await serve(), { game: "fruit", role: "play", bots: "1" });
  await expect.poll(() => shownTick(page)).toBeGreaterThan(60);
  // No bundled game desyncs. `sim-tests` makes a real report.
  const difference = { entity: null, field: "game.x", left: "0x01", right: "0x02", left_value: "1", right_value: "2" };
  await page.route("**/frame", async (route) => {
    const json = await (await route.fetch()).json();
    json.live?.desyncs.push({ tick: 30, player: "<i>ada", differences: [difference], unknown: null });
    await route.fulfill({ json });
  });
  await page.getByRole("button", { name: "tick 30, <i>ada" }).click();
  await expect.poll(() => shownTick(page)).toBe(30);
  await expect(page.locator("#differences tr").last().locator("td")).toHaveText(["game.x", "1 (0x01)", "2 (0x02)"]);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
