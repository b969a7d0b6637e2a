// Cubes, played with real keys and touches.

import type { Page } from "@playwright/test";
import type { Room } from "tickwire";

import type { Types } from "../page/src/games/cubes/schema.ts";
import { expect, test } from "./harness.ts";
import { button } from "./moves.ts";
import { fromRoom, PHONE } from "./realtime.ts";

/** Chromium draws in software here, so the windows are small. */
const SMALL = { viewport: { width: 640, height: 400 } };
const QUERY = { game: "cubes", room: "floor", debug: true };
const PATIENCE = { timeout: 60_000 };

/** What a tab draws. */
function drawn(page: Page) {
  return fromRoom(page, (room: Room<Types>) => {
    const entities = room.entities();
    const cubes = entities.filter((entity) => entity.kind === "cube");
    return {
      cubes: cubes.length,
      colours: [...new Set(cubes.map(({ colour }) => colour))],
      first: entities.find(({ seat }) => seat === 0),
    };
  });
}

/** A picture with nothing but a background packs far smaller. */
async function expectPicture(page: Page): Promise<void> {
  const canvas = page.getByRole("img", { name: "The cubes" });
  await expect.poll(async () => (await canvas.screenshot()).length, PATIENCE).toBeGreaterThan(20_000);
}

test("two tabs play: one rolls through the cubes, and the other sees that", async ({ serve, tab }) => {
  test.slow();
  const server = await serve();
  const ada = await tab(server, { ...QUERY, name: "ada" }, SMALL);
  await expect.poll(async () => (await drawn(ada)).first?.predicted, PATIENCE).toBe(true);
  const bob = await tab(server, { ...QUERY, name: "bob" }, SMALL);
  await expect.poll(async () => (await drawn(bob)).cubes, PATIENCE).toBe(900);

  await ada.keyboard.down("ArrowLeft");
  await expect.poll(async () => (await drawn(bob)).colours, PATIENCE).toContain(1);
  await expect.poll(async () => (await drawn(bob)).first?.x, PATIENCE).toBeLessThan(-3);
  expect(Math.hypot(...((await drawn(bob)).first?.rotation ?? []))).toBeCloseTo(1, 3);
  await bob.keyboard.down("KeyE");
  await expect.poll(async () => (await drawn(ada)).colours, PATIENCE).toContain(2);
  await expectPicture(bob);
});

test("a finger on Blow makes the player hover, and the match then replays", async ({ serve, tab }) => {
  test.slow();
  const server = await serve();
  const page = await tab(server, { ...QUERY, name: "ada", options: { cubes: 100 } }, PHONE);
  await expect.poll(async () => (await drawn(page)).first?.y, PATIENCE).toBeLessThan(1.3);
  const box = await page.getByTestId("blow").boundingBox();
  if (!box) throw new Error("the touch controls are hidden");
  const screen = await page.context().newCDPSession(page);
  const touchPoints = [{ x: box.x + box.width / 2, y: box.y + box.height / 2 }];
  await screen.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints });
  await expect.poll(async () => (await drawn(page)).first?.y, PATIENCE).toBeCloseTo(2, 1);
  await page.close();
  // A server that stops has written all of the file.
  await server.restart();

  const viewer = await tab(server, {}, SMALL);
  await button(viewer, "Open a record or replay").click();
  await viewer.getByLabel("Match file").setInputFiles(server.matchFiles().slice(0, 1));
  await expect(viewer.getByRole("heading", { level: 1 })).toHaveText("Cubes replay");
  await expectPicture(viewer);
});
