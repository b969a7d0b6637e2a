// What someone who comes to another's room is shown, and is taken for.

import { readFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import { expect, test } from "./harness.ts";
import { besides, button, moveList, PHONE, play, seated } from "./moves.ts";

const game = "gomoku";
const RIGGED = { clock_seconds: 30, moves: "h8 a1 i8 a2 j8 a3 k8 b1" };
const TAGS = ["Clock: 30 s", "8 moves already played"];

const tags = (within: Pick<Page, "getByTestId">) => within.getByTestId("options").locator("bdi");
const plates = (page: Page) => page.locator(".board-seat bdi");

async function typeCode(page: Page, name: string, code: string): Promise<void> {
  await page.getByLabel("Your name").fill(name);
  await page.getByLabel("Room code").fill(code);
  await button(page, "Join room").click();
}

async function record(page: Page): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent("download"), button(page, "Download SGF").click()]);
  return readFileSync(await download.path(), "utf8");
}

test("the list shows a room's unusual options, and no seat is taken before they are agreed to", async ({ serve, tab }) => {
  const server = await serve({ config: "[games.gomoku.options]\nincrement_seconds = 5" });
  const ada = await seated(tab(server, { game, room: "trap", name: "ada", options: RIGGED }));
  const bob = await tab(server, { game });
  await expect(tags(bob.getByRole("region", { name: "Rooms" }))).toHaveText(TAGS);
  await bob.getByLabel("Your name").fill("bob");
  await button(bob, "Join").click();
  await expect(tags(bob.getByRole("dialog"))).toHaveText(TAGS);
  await expect(ada.getByTestId("curtain")).toContainText("Waiting for players");
  await button(bob, "Cancel").click();
  await button(bob, "Join").click();
  await button(bob, "Take a seat").click();
  await expect(moveList(bob)).toHaveCount(8);
  await expect(tags(bob.getByRole("complementary"))).toHaveText(TAGS);
});

test("a private room's options are shown to whoever has its link or its code", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game, room: "trap", private: true, name: "ada", options: RIGGED }));
  const linked = await tab(server, { game, room: "trap", name: "bob" }, PHONE);
  await expect(tags(linked.getByRole("dialog"))).toHaveText(TAGS);
  await button(linked, "Cancel").click();
  await expect(button(linked, "Watch instead")).toBeVisible();
  const typed = await tab(server, { game });
  await typeCode(typed, "cy", "TRAP");
  await expect(tags(typed.getByRole("dialog"))).toHaveText(TAGS);
  await expect(ada.getByTestId("roster").getByRole("listitem")).toHaveCount(1);
});

test("a room that is swapped while the question is open is asked about again", async ({ serve, tab }) => {
  const server = await serve();
  const trap = { game, room: "trap", private: true, name: "ada" };
  const ada = await seated(tab(server, { ...trap, options: { clock_seconds: 1800 } }));
  const bob = await tab(server, { game, room: "trap", name: "bob" });
  await expect(tags(bob.getByRole("dialog"))).toHaveText(["Clock: 30 min"]);
  await button(ada, "Leave").click();
  await expect.poll(async () => (await fetch(new URL("/rooms/gomoku/trap", server.admin))).status).toBe(404);
  await seated(tab(server, { ...trap, options: RIGGED }));
  await button(bob, "Take a seat").click();
  await expect(tags(bob.getByRole("dialog"))).toHaveText(TAGS);
});

test("a room that cannot be looked into is not entered unasked", async ({ serve, tab }) => {
  const server = await serve({ config: "[limits]\nspectators = 0" });
  await seated(tab(server, { game, room: "trap", private: true, name: "ada", options: RIGGED }));
  const bob = await tab(server, { game, room: "trap", name: "bob" });
  await expect(bob.getByRole("dialog")).toContainText("options are unknown");
});

test("the options that a link would open a room with are shown on its form", async ({ serve, tab }) => {
  const server = await serve();
  await expect(tags(await tab(server, { game, room: "trap", options: RIGGED }))).toHaveText(TAGS);
  await expect(tags(await tab(server, { game, options: RIGGED }))).toHaveText([TAGS[1]]);
});

test("someone who sits down in a finished room is not credited with its match", async ({ serve, tab }) => {
  const server = await serve();
  const den = { game, room: "den" };
  const ada = await seated(tab(server, { ...den, name: "ada" }));
  const bob = await seated(tab(server, { ...den, name: "bob" }));
  await play(bob, ada, "h8");
  await button(ada, "Resign").click();
  await button(ada, "Yes, resign").click();
  await expect(bob.getByTestId("result")).toContainText("You win");
  await button(bob, "Leave").click();
  await expect(ada.getByTestId("roster")).not.toContainText("bob");

  const eve = await seated(tab(server, { ...den, name: "eve" }));
  await expect(eve.getByTestId("result")).toContainText("The last match was played by ada and bob");
  await expect(eve.locator(".board-seats")).not.toContainText("you");
  await ada.reload();
  await expect(ada.getByTestId("result")).toContainText("bob wins");
  for (const page of [ada, eve]) {
    await expect(plates(page)).toHaveText(["ada", "bob"]);
    expect(await record(page)).toMatch(/PB\[bob\]/);
  }

  await button(ada, "Rematch").click();
  await expect(eve.getByTestId("result")).toBeHidden();
  await expect(plates(eve)).toHaveText(["ada", "eve"]);
  await expect(eve.locator(".board-seat").last()).toContainText("you");
});

test("a finished fruit match keeps its names on its boards and scores", async ({ serve, tab }) => {
  const server = await serve();
  const jam = { game: "fruit", room: "jam" };
  const ada = await seated(tab(server, { ...jam, name: "ada" }));
  const bob = await seated(tab(server, { ...jam, name: "bob" }));
  await expect(ada.getByTestId("other-board")).toContainText("bob");
  await button(bob, "Leave").click();
  await button(bob, "Yes, leave").click();
  await expect(ada.getByTestId("result")).toContainText("You win");

  const eve = await seated(tab(server, { ...jam, name: "eve" }));
  await expect(eve.getByTestId("other-board").locator("bdi")).toHaveText(["ada", "bob"]);
  await expect(eve.getByTestId("own-board")).toHaveCount(0);
  await expect(ada.getByTestId("roster")).toContainText("eve");
  await expect(ada.getByTestId("other-board").locator("bdi")).toHaveText("bob");
});

test("a replay names a player who left", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game, room: "den", name: "ada" }));
  const bob = await seated(tab(server, { game, room: "den", name: "bob" }));
  await play(bob, ada, "h8 a1");
  await expect(moveList(bob)).toHaveCount(2);
  await button(bob, "Leave").click();
  await button(bob, "Yes, leave").click();
  await expect(ada.getByTestId("result")).toBeVisible();
  await server.restart();

  const viewer = await tab(server, { replay: true });
  await viewer.getByLabel("Match file").setInputFiles(server.matchFiles());
  await viewer.getByRole("slider", { name: "Position" }).press("End");
  await expect(viewer.getByTestId("result")).toContainText("ada wins");
  await expect(plates(viewer)).toHaveText(["ada", "bob"]);
  expect(await record(viewer)).toMatch(/PB\[bob\]/);
});

test("a private room's code leads to its room, whichever game is selected", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game, room: "SECRET", private: true, name: "ada" }));
  const bob = await tab(server, { game: "go" });
  await bob.getByLabel("Board").selectOption("9");
  await typeCode(bob, "bob", "secret");
  await expect(bob.getByRole("heading", { level: 1 })).toHaveText("Gomoku");
  await play(bob, ada, "h8");
  await expect(moveList(ada)).toHaveText(["h8"]);
  await expect(bob.getByLabel("Invite link")).toHaveValue(/game=gomoku&room=SECRET&private=1/);
  expect(await (await fetch(`${server.url()}api/rooms?game=go`)).json()).toEqual([]);
});

test("a second tab can watch, and a spectator's chat is never taken for a player's", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game, room: "den", name: "ada" }, PHONE));
  const say = async (page: Page) => {
    await page.getByLabel("Message").fill("I resign");
    await page.keyboard.press("Enter");
  };
  const twin = await besides(ada, server.url({ game }));
  await expect(twin.getByLabel("Your name")).toHaveValue("ada");
  await button(twin, "Watch").click();
  await button(twin, "Players and chat").click();
  await say(twin);
  await expect(twin.getByRole("log")).toContainText("Not sent");

  const eve = await tab(server, { game, room: "den" });
  await eve.getByLabel("Your name").fill("eve");
  await button(eve, "Watch instead").click();
  await say(eve);
  await expect(ada.locator(".toasts")).toHaveText("Spectator eve: I resign");
  await button(ada, "Players and chat").click();
  await expect(ada.getByRole("log").locator(".tag")).toHaveText("spectator");
});
