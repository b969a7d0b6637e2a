// The brawler's page, which predicts with the game's own `step` in wasm, against the example's own binary.

import type { Page } from "@playwright/test";
import type { Room } from "tickwire";

import type { Hero, Types } from "../../examples/brawler/page/schema.ts";
import { awaitUpdates, type Bare, join, test } from "./bare.ts";
import { examplePage } from "./example-page.ts";
import { expect } from "./harness.ts";

declare const room: Room<Types>;
declare const bare: Bare<Types>;

const brawler = examplePage("brawler");

const COLOURS = { block: 0x344055, crate: 0xc08c48, redHero: 0xf0483e, rope: 0xf0e0a0 };
const TICKS_PER_MS = 0.06;

/** The page's own hero, as the server last sent it. */
async function heroOnServer(page: Page): Promise<Hero> {
  const hero = await page.waitForFunction(() =>
    (window as { room?: Room<Types> }).room?.serverEntities().find(({ kind, seat }) => kind === "hero" && seat === room.seat),
  );
  return (await hero.jsonValue()) as Hero;
}

/** Heroes drop from a height of 12 m. */
async function awaitLanding(page: Page): Promise<void> {
  await expect.poll(() => heroOnServer(page).then(({ y, vy }) => y < 11.5 && Math.abs(vy) < 0.1)).toBe(true);
}

/** The camera keeps the hero in the middle of the page. */
function aimUp(page: Page): Promise<void> {
  return page.mouse.move(page.viewportSize()!.width / 2, 1);
}

function shows(page: Page, colour: number): Promise<boolean> {
  return page.evaluate((wanted) => {
    const canvas = document.querySelector("canvas")!;
    const pixels = new DataView(canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
    for (let at = 0; at < pixels.byteLength; at += 4) {
      if (pixels.getUint32(at) >>> 8 === wanted) return true;
    }
    return false;
  }, colour);
}

test("the keyboard and the mouse make a hero run, jump, fire and hook", async ({ serve, tab }) => {
  const page = await tab(await serve(brawler()), { debug: true });
  await expect(page.locator("header")).toHaveText(/^Red 0[45]:\d\dBlue 0$/);
  await expect(page.locator("footer")).toContainText("Health 100Ammo 30");
  await awaitLanding(page);
  for (const colour of [COLOURS.block, COLOURS.crate, COLOURS.redHero]) {
    await expect.poll(() => shows(page, colour)).toBe(true);
  }

  const start = await heroOnServer(page);
  const inwards = start.x < 0 ? 1 : -1;
  const key = inwards === 1 ? "KeyD" : "KeyA";
  await page.keyboard.down(key);
  await expect.poll(async () => inwards * ((await heroOnServer(page)).x - start.x)).toBeGreaterThan(0.5);
  await page.keyboard.up(key);

  await page.keyboard.down("Space");
  await page.waitForFunction(() => room.serverEntities().some((entity) => entity.kind === "hero" && entity.vy > 3));
  await page.keyboard.up("Space");

  await aimUp(page);
  await page.mouse.down();
  await expect.poll(async () => (await heroOnServer(page)).ammo).toBeLessThan(30);
  await page.mouse.up();
  await expect(page.locator("footer")).not.toContainText("Ammo 30");

  expect(await shows(page, COLOURS.rope)).toBe(false);
  await page.mouse.down({ button: "right" });
  await expect.poll(async () => (await heroOnServer(page)).hooked).toBe(true);
  await expect.poll(() => shows(page, COLOURS.rope)).toBe(true);
});

test("the page finds where the hook lands before the server says so", async ({ serve, tab }) => {
  const rttMs = 400;
  const page = await tab(await serve(brawler()), { debug: true });
  await awaitLanding(page);
  await aimUp(page);
  await page.evaluate((link) => room.simulate(link), { rttMs, loss: 0 });
  await page.waitForFunction((ticks) => room.ownTick - room.tick > ticks, rttMs * TICKS_PER_MS);

  // During the tick on which it lands, the hook's place is still gliding there.
  const landing = await page.evaluateHandle(() => ({ tick: Infinity }));
  const watching = page.waitForFunction((landed) => {
    const drawn = room.entities().find((entity) => entity.kind === "hero");
    const sent = room.serverEntities().find((entity) => entity.kind === "hero");
    if (drawn?.hooked) landed.tick = Math.min(landed.tick, room.ownTick);
    return room.ownTick > landed.tick + 1 && { drawn, sent };
  }, landing);
  await page.keyboard.down("ShiftLeft");
  const { drawn, sent } = (await (await watching).jsonValue()) as Record<"drawn" | "sent", Hero>;
  expect(drawn).toMatchObject({ predicted: true });
  expect(sent.hooked).toBe(false);

  // Only a ray cast against the level gives this height.
  await expect.poll(async () => (await heroOnServer(page)).hooked).toBe(true);
  expect(drawn.hook_y).toBeCloseTo((await heroOnServer(page)).hook_y, 0);
});

test("crates near the hero are predicted, and far ones are not", async ({ serve, tab }) => {
  const page = await tab(await serve(brawler()), { debug: true });
  // The level has no crates in its middle and at its ends.
  const { x } = await heroOnServer(page);
  await page.keyboard.down(x < 50 * Math.sign(x) ? "KeyD" : "KeyA");
  const seen = await page.waitForFunction(() => {
    const entities = room.entities();
    const hero = entities.find((entity) => entity.kind === "hero");
    const crates = entities.filter((entity) => entity.kind === "crate");
    const far = crates.filter((crate) => hero && Math.abs(crate.x - hero.x) > 20);
    return crates.some((crate) => crate.predicted) && far.length > 0 && far.filter((crate) => crate.predicted);
  });
  expect(await seen.jsonValue()).toEqual([]);
  expect(await page.evaluate(() => room.serverEntities().filter((entity) => "predicted" in entity))).toEqual([]);
});

test("a match ends when its time is up, and can be played again", async ({ serve, tab }) => {
  const server = await serve(brawler());
  const bob = server.client("--game", "brawler", "--room", "brief", "--name", "bob", "--option", "seconds=8");
  await bob.next("joined");
  const page = await tab(server, { room: "brief" });
  await bob.next("result");
  await expect(page.getByRole("status")).toHaveText("A draw");
  bob.send({ rematch: true });
  await page.getByRole("button", { name: "Play again" }).click();
  await expect(page.getByRole("timer")).toHaveText(/0:0[1-8]/);
  await expect(page.getByRole("button")).toBeHidden();
});

test("a page without the rules plays by the schema, and predicts no physics", async ({ serve, bareFolder, tab }) => {
  const page = await tab(await serve({ program: "brawler", page: bareFolder }));
  await join(page, { game: "brawler" });
  await awaitUpdates(page, 10);
  await page.evaluate(() => bare.room.setInput({ fire: true }));
  await page.waitForFunction(() => bare.room.entities().some((entity) => entity.kind === "hero" && entity.ammo! < 30));
  const crates = await page.evaluate(() => bare.room.entities().filter((entity) => entity.kind === "crate"));
  expect(crates.length).toBeGreaterThan(0);
  expect(crates.filter((crate) => crate.predicted)).toEqual([]);
});
