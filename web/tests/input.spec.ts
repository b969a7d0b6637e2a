// Taps and clicks play what was chosen, and nothing else.

import type { Locator, Page } from "@playwright/test";

import { expect, test } from "./harness.ts";
import { button, computer, moveList, PHONE, point, seated } from "./moves.ts";

async function doubleTap(page: Page, target: Locator): Promise<void> {
  await target.tap({ trial: true });
  const { x, y, width, height } = (await target.boundingBox())!;
  await page.touchscreen.tap(x + width / 2, y + height / 2);
  await page.waitForTimeout(150);
  await page.touchscreen.tap(x + width / 2, y + height / 2);
  // Long enough for a second move to show.
  await page.waitForTimeout(700);
}

test("a double tap on Roll flies no plane", async ({ serve, tab }) => {
  const options = { launch_roll: 1 };
  const ada = await seated(tab(await serve(), { game: "aeroplane", name: "ada", computer, options }, PHONE));
  await doubleTap(ada, button(ada, "Roll"));
  await expect(moveList(ada)).toHaveText([/^roll \d$/]);
});

test("a double tap on Undo takes back once", async ({ serve, tab }) => {
  const options = { moves: "h2e2 h9g7 h0g2 i9h9" };
  const ada = await seated(tab(await serve(), { game: "xiangqi", name: "ada", computer, options }, PHONE));
  await doubleTap(ada, button(ada, "Undo"));
  await expect(moveList(ada)).toHaveCount(2);
});

test("in banqi, a tap that lets go of a piece flips nothing, and the list has the pieces' letters", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game: "banqi", name: "ada" }));
  const bob = await seated(tab(server, { game: "banqi", name: "bob" }));
  // Flips go on until the player to move has a piece that can move.
  const tabs = [ada, bob];
  let ply = 0;
  for (const name of [..."abcdefgh"].flatMap((file) => [1, 2, 3, 4].map((rank) => file + rank))) {
    await expect(tabs[ply % 2].getByTestId("turn")).toContainText("Your move");
    if ((await tabs[ply % 2].locator('.ready:not([aria-label*="face down"])').count()) > 0) break;
    await point(tabs[ply % 2], name).click();
    for (const page of tabs) await expect(moveList(page)).toHaveCount(ply + 1);
    ply++;
  }
  const mover = tabs[ply % 2];
  await mover.locator('.ready:not([aria-label*="face down"])').first().click();
  await mover.locator('.board-spot:not(.target)[aria-label*="face down"]').last().click();
  await expect(mover.locator(".picked")).toHaveCount(0);
  await mover.waitForTimeout(300);
  await expect(moveList(mover)).toHaveText(Array(ply).fill(/^\w\d=[^bnBN]$/));
});

test("in Chinese checkers, a click on a hop that could go on waits for the next", async ({ serve, tab }) => {
  const server = await serve();
  const options = { moves: "j4-k5 j14-k13" };
  const ada = await seated(tab(server, { game: "chinese-checkers", name: "ada", options }));
  await seated(tab(server, { game: "chinese-checkers", name: "bob", options }));
  for (const name of ["l2", "j4"]) await point(ada, name).click();
  await expect(button(ada, "Play j4")).toBeVisible();
  await point(ada, "l6").click();
  await expect(moveList(ada).last()).toHaveText("l2-l6");
});
