// Every game's page fits a phone, upright and on its side.

import type { Page } from "@playwright/test";

import { expect, test } from "./harness.ts";
import { button, PHONE, seated } from "./moves.ts";

const SCREENS = [
  { width: 320, height: 568 },
  { width: 390, height: 740 },
  { width: 844, height: 390 },
];

const ROOMS = [
  { game: "tictactoe" },
  { game: "gomoku" },
  { game: "xiangqi" },
  { game: "banqi" },
  { game: "go", options: { size: 9, moves: "e5 c3 pass pass" } },
  { game: "aeroplane", options: { seats: 4 } },
  { game: "chinese-checkers", options: { seats: 4 } },
  { game: "chinese-checkers", options: { seats: 6 } },
  { game: "riichi" },
  { game: "taiwanese" },
  { game: "fruit" },
  { game: "drones", options: { seats: 4 } },
];

const PARTS = ".board-seat, .board-surface, .board-status p, .board-panel > *, .button, .input, .result strong, .fruit-hint";

/** The parts within `scope` that are off the screen, cut short or over one another. */
function misfits(page: Page, scope: string): Promise<string[]> {
  return page.locator(scope).evaluate((root, parts) => {
    const shown = [...root.querySelectorAll(parts)].filter((part) => part.checkVisibility());
    const name = (part: Element) => `${part.getAttribute("class")} "${part.textContent?.slice(0, 20)}"`;
    return shown.flatMap((part, index) => {
      const box = part.getBoundingClientRect();
      const isOff = box.left < -1 || box.top < -1 || box.right > innerWidth + 1 || box.bottom > innerHeight + 1;
      const isCut = part.matches("strong, .button") && part.scrollWidth > part.clientWidth + 1;
      const covered = shown.slice(index + 1).filter((other) => {
        const { left, right, top, bottom } = other.getBoundingClientRect();
        const overlap = Math.min(Math.min(right, box.right) - Math.max(left, box.left), Math.min(bottom, box.bottom) - Math.max(top, box.top));
        return overlap > 2 && !part.contains(other);
      });
      return [
        ...(isOff ? [`${name(part)} is off the screen`] : []),
        ...(isCut ? [`${name(part)} is cut`] : []),
        ...covered.map((other) => `${name(part)} meets ${name(other)}`),
      ];
    });
  }, PARTS);
}

async function expectFit(page: Page, scope = ".play"): Promise<void> {
  for (const screen of SCREENS) {
    await page.setViewportSize(screen);
    await expect.configure({ soft: true }).poll(() => misfits(page, scope), { message: `at ${screen.width} px`, timeout: 2000 }).toEqual([]);
  }
}

for (const { game, options } of ROOMS) {
  test(`${game} fits with ${JSON.stringify(options ?? {})}`, async ({ serve, tab }) => {
    const ada = await seated(tab(await serve(), { game, name: "ada", computer: "hard", options }, PHONE));
    await expect(ada.getByTestId("stage")).toBeVisible();
    await expectFit(ada);
  });
}

test("the lobby needs no scrolling sideways", async ({ serve, tab }) => {
  const page = await tab(await serve(), { game: "go" }, PHONE);
  await expect(button(page, "Quick match")).toBeVisible();
  for (const screen of SCREENS) {
    await page.setViewportSize(screen);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(screen.width);
  }
});

test("the winner's name is whole, and the chat has room", async ({ serve, tab }) => {
  const ada = await seated(tab(await serve(), { game: "xiangqi", name: "ada", computer: "hard" }, PHONE));
  await button(ada, "Resign").click();
  await button(ada, "Yes, resign").click();
  await expect(ada.getByTestId("result")).toContainText("Computer 1 (hard) wins");
  await expectFit(ada);

  await button(ada, "Players and chat").click();
  await expectFit(ada, ".side");
  for (const screen of SCREENS) {
    await ada.setViewportSize(screen);
    expect((await ada.getByRole("log").boundingBox())?.height).toBeGreaterThan(5 * 24);
  }
});

test("an incoming offer leaves the board where it is", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game: "xiangqi", name: "ada" }, PHONE));
  const bob = await seated(tab(server, { game: "xiangqi", name: "bob" }));
  await expect(ada.getByTestId("turn")).toHaveText("Your move");
  const before = await ada.locator(".board-surface").boundingBox();
  await button(bob, "Offer draw").click();
  await expect(button(ada, "Accept")).toBeVisible();
  expect(await ada.locator(".board-surface").boundingBox()).toEqual(before);
});
