// The drone shooter, played with real keys and touches.

import type { Page } from "@playwright/test";
import type { Room } from "tickwire";

import type { Drones } from "../page/src/games/drones/types.ts";
import { expect, test } from "./harness.ts";
import { agreeing } from "./moves.ts";
import { expectTransport, fromRoom, MARKUP_NAME, PHONE, passTicks, TRANSPORTS } from "./realtime.ts";

/** A bare, small arena in which a drone that circles and fires soon hits the other, which then stays down. */
const DUEL = {
  seats: 2,
  map: 0,
  radius: 2,
  area_per_drone: 200,
  hp: 20,
  reload_seconds: 0.05,
  bullet_seconds: 0.4,
  bullet_speed: 150,
  respawn_seconds: 600,
};
/** An arena so wide, and drones so slow, that only steering changes a heading. */
const OPEN_SKY = { seats: 64, map: 0, area_per_drone: 10_000, min_speed: 0, cruise_speed: 0.25, max_speed: 1 };

/** The player's drone and bullets, as the server has them. */
function own(page: Page) {
  return fromRoom(page, (room: Room<Drones>) => {
    const mine = room.serverEntities().filter(({ seat }) => seat === room.seat);
    const drone = mine.find((entity) => entity.kind === "drone");
    return { ...drone, isFiring: mine.some(({ kind }) => kind === "bullet") };
  });
}

async function expectScore(page: Page, name: string, kills: number, deaths: number): Promise<void> {
  const row = page.getByTestId("scores").getByRole("row").filter({ hasText: name });
  await expect(row.getByTestId("kills")).toHaveText(`${kills}`);
  await expect(row.getByTestId("deaths")).toHaveText(`${deaths}`);
}

for (const transport of TRANSPORTS) {
  test.describe(`over ${transport}`, () => {
    const query = { game: "drones", room: "sky", transport, debug: true };

    test("a defeat shows in both kill feeds and score tables, with names as text", async ({ serve, tab }) => {
      const server = await serve();
      const ada = await tab(server, { ...query, name: "ada", options: DUEL });
      await expectTransport(ada, transport);
      const bob = await agreeing(tab(server, { ...query, name: MARKUP_NAME }));
      await expectTransport(bob, transport);
      for (const page of [ada, bob]) await expectScore(page, MARKUP_NAME, 0, 0);

      await ada.keyboard.down("ArrowLeft");
      await ada.keyboard.down("Space");
      const feeds = [ada, bob].map((page) => page.getByTestId("kill-feed"));
      await Promise.all(feeds.map((feed) => expect(feed).toHaveText(`ada downed ${MARKUP_NAME}`, { timeout: 60_000 })));
      for (const page of [ada, bob]) {
        await expectScore(page, "ada", 1, 0);
        await expectScore(page, MARKUP_NAME, 0, 1);
        await expect(page.locator('img[src="x"]')).toHaveCount(0);
      }
      await expect(bob.getByTestId("respawn")).toContainText("Downed by ada");
      await expect(ada.getByTestId("respawn")).toBeHidden();
    });

    test("two fingers steer and fire at once", async ({ serve, tab }) => {
      const page = await tab(await serve(), { ...query, name: "ada", options: OPEN_SKY }, PHONE);
      await expectTransport(page, transport);
      const [stick, fire] = [
        await page.getByTestId("stick").boundingBox(),
        await page.getByTestId("fire").boundingBox(),
      ];
      if (!stick || !fire) throw new Error("the touch controls are hidden");
      const thumb = (right: number, up: number) => ({
        id: 0,
        x: stick.x + stick.width / 2 + right,
        y: stick.y + stick.height / 2 - up,
      });
      const finger = { id: 1, x: fire.x + fire.width / 2, y: fire.y + fire.height / 2 };
      const screen = await page.context().newCDPSession(page);

      await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [thumb(0, 70), finger] });
      await expect.poll(() => own(page)).toMatchObject({ heading: expect.closeTo(Math.PI / 2, 1), isFiring: true });
      await screen.send("Input.dispatchTouchEvent", { type: "touchMove", touchPoints: [thumb(70, 0), finger] });
      await expect
        .poll(() => own(page))
        .toMatchObject({ heading: expect.closeTo(0, 1), speed: OPEN_SKY.max_speed, isFiring: true });
      await screen.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
      await expect.poll(() => own(page)).toMatchObject({ speed: OPEN_SKY.cruise_speed, isFiring: false });
    });
  });
}

const SOLO = { game: "drones", name: "ada", options: OPEN_SKY, debug: true };

test("steering switches the autopilot off, and its switch turns it on again", async ({ serve, tab }) => {
  const page = await tab(await serve(), SOLO);
  const autopilot = page.getByRole("switch", { name: "Autopilot" });
  await expect(autopilot).toBeChecked();
  await page.keyboard.down("KeyD");
  await expect(autopilot).not.toBeChecked();
  // That was predicted. If the link stalls, a short turn reaches the server together with its end.
  await expect.poll(() => own(page)).toMatchObject({ autopilot: false });
  await page.keyboard.up("KeyD");
  // A command can overtake a late input, and a key that the server still takes for held would undo it.
  await passTicks(page, 60);
  await autopilot.click();
  await expect.poll(() => own(page)).toMatchObject({ autopilot: true });
  await expect(autopilot).toBeChecked();
});

test("keys typed into the chat do not steer", async ({ serve, tab }) => {
  const page = await tab(await serve(), SOLO);
  await expect.poll(() => own(page)).toMatchObject({ autopilot: true });
  const chat = page.getByRole("textbox", { name: "Message" });
  await chat.pressSequentially("a sad wasp", { delay: 50 });
  await passTicks(page, 30);
  await expect(chat).toHaveValue("a sad wasp");
  expect(await own(page)).toMatchObject({ autopilot: true, shots: 0 });
});

test("held keys are released when the window loses the focus", async ({ serve, tab }) => {
  const page = await tab(await serve(), SOLO);
  await expect(page.getByTestId("scores")).toContainText("ada");
  await page.keyboard.down("ArrowUp");
  await expect.poll(() => own(page)).toMatchObject({ speed: OPEN_SKY.max_speed });
  // Playwright keeps every page focused, so the event has to be made here.
  await page.evaluate(() => dispatchEvent(new Event("blur")));
  await expect.poll(() => own(page)).toMatchObject({ speed: OPEN_SKY.cruise_speed });
});

test("a spectator has no controls, and chooses whom to follow", async ({ serve, tab }) => {
  const server = await serve();
  for (const name of ["ada", "bob"])
    await server.client("--game", "drones", "--room", "sky", "--name", name).next("joined");
  const page = await tab(server, { game: "drones", room: "sky", name: "eve", spectate: true });
  await expect(page.locator(".drones-followed")).toContainText("ada");
  await page.getByTestId("scores").getByRole("button", { name: "bob" }).click();
  await expect(page.locator(".drones-followed")).toContainText("bob");
  await expect(page.getByRole("switch", { name: "Autopilot" })).toHaveCount(0);
});
