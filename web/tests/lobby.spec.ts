// The ways into a room, and the room around a game.

import { rmSync } from "node:fs";

import type { Page, WebSocketRoute } from "@playwright/test";

import { expect, test } from "./harness.ts";
import { button, moveList, play, point, seated } from "./moves.ts";

const game = "tictactoe";
const MARKUP = "<img src=x onerror=alert(1)>";

async function say(page: Page, text: string): Promise<void> {
  await page.getByLabel("Message").fill(text);
  await page.keyboard.press("Enter");
}

test("the lobby loads no wasm, matches two players, and lists their room for a spectator", async ({
  serve,
  tab,
  page: ada,
}) => {
  const server = await serve();
  const fetched: string[] = [];
  ada.on("request", (request) => fetched.push(request.url()));
  await ada.goto(server.url());
  await ada.getByRole("radio", { name: "Tic-tac-toe" }).check();
  await ada.getByLabel("Your name").fill("ada");
  expect(fetched.filter((url) => url.endsWith(".wasm") || !url.startsWith(server.url()))).toEqual([]);
  await button(ada, "Quick match").click();
  await expect(ada.getByTestId("curtain")).toContainText("Waiting for players");

  const eve = await tab(server, { game });
  const listing = eve.getByRole("region", { name: "Rooms" }).getByRole("listitem");
  await expect(listing).toContainText("1 of 2");
  const bob = await seated(tab(server, { game, name: "bob" }));
  await expect(listing).toContainText("2 of 2");
  await expect(button(eve, "Join")).toBeDisabled();
  await eve.getByLabel("Your name").fill("eve");
  await button(eve, "Watch").click();

  await play(ada, bob, "b2 a1");
  await expect(moveList(eve)).toHaveText(["b2", "a1"]);
  await expect(point(eve, "c3")).toBeDisabled();
  await say(eve, "good luck");
  await expect(ada.getByRole("log")).toContainText("good luck");
});

test("a private room is reached only by its link, and a refusal keeps the form", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await tab(server, { game }, { permissions: ["clipboard-read", "clipboard-write"] });
  await ada.getByLabel("Your name").fill("ada");
  await button(ada, "New private room").click();
  await button(ada, "Copy invite link").click();

  const bob = await tab(await ada.evaluate(() => navigator.clipboard.readText()));
  await expect(bob.getByRole("textbox")).toHaveCount(1);
  await bob.getByLabel("Your name").fill("ADA");
  await button(bob, "Join").click();
  await expect(bob.getByRole("alert")).toContainText(/ada/i);
  await expect(bob.getByLabel("Your name")).toHaveValue("ADA");
  await bob.getByLabel("Your name").fill("bob");
  await bob.keyboard.press("Enter");
  await expect(ada.getByTestId("turn")).toHaveText("Your move");

  await button(bob, "Leave").click();
  await expect(bob.getByText("No rooms yet")).toBeVisible();
  await expect(bob.getByLabel("Your name")).toHaveValue("bob");
  await expect(ada.getByTestId("curtain")).toContainText("Waiting for players");
  await bob.goBack();
  await expect(button(bob, "Watch instead")).toBeVisible();
  await bob.goForward();
  await expect(button(bob, "Quick match")).toBeVisible();
});

test("markup in a name, a room code and a chat line shows as text", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game, room: MARKUP, name: MARKUP }));
  const bob = await tab(server, { game });
  await expect(bob.getByRole("region", { name: "Rooms" })).toContainText(MARKUP);
  await bob.getByLabel("Your name").fill("bob");
  await bob.getByLabel("Room code").fill(MARKUP);
  await button(bob, "Join room").click();
  await expect(bob.getByTestId("room-code")).toHaveText(MARKUP);
  await expect(bob.getByTestId("roster")).toContainText(MARKUP);
  await expect(bob.getByTestId("turn")).toHaveText(`${MARKUP} to move`);
  await say(ada, MARKUP);
  await expect(bob.getByRole("log")).toHaveText(`${MARKUP} ${MARKUP}`);
  for (const page of [ada, bob]) await expect(page.locator("img")).toHaveCount(0);
});

test("a reload keeps the seat, and a duplicated tab does not take it", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game, name: "ada" }));
  const bob = await seated(tab(server, { game, name: "bob" }));
  await play(ada, bob, "b2 a1");
  await ada.reload();
  await point(ada, "c1").click();

  // A window that a page opens gets a copy of its session storage, as a duplicated tab does.
  const [twin] = await Promise.all([ada.waitForEvent("popup"), ada.evaluate(() => void open(location.href))]);
  await expect(twin.getByRole("alert")).toContainText("another tab");
  await play(bob, ada, "a2 a3");
  await expect(ada.getByTestId("result")).toContainText("You win");
});

test("a lost server shows reconnecting, and then why the seat is gone", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game, room: "den", name: "ada", transport: "websocket" }));
  const bob = await seated(tab(server, { game, room: "den", name: "bob", transport: "websocket" }));
  const link = bob.url();
  await bob.goto("about:blank");
  await expect(ada.getByTestId("roster")).toContainText("away");

  await server.stop("SIGKILL");
  await expect(ada.getByTestId("curtain")).toContainText("Reconnecting");
  // With its rooms, the server would resume this one.
  rmSync(`${server.data}/rooms.log`);
  await server.start();
  await expect(ada.getByTestId("curtain")).toContainText("The room has closed");

  await bob.goto(link);
  await expect(bob.getByRole("alert")).toContainText(
    "Your seat could not be taken back. The room has closed",
  );
  await button(bob, "Join").click();
  await expect(bob.getByTestId("curtain")).toContainText("Waiting for players");
});

test("the net graph shows the delay that its slider adds, and chat keeps its keys", async ({
  serve,
  tab,
}) => {
  const ada = await seated(tab(await serve(), { game: "drones", name: "ada" }));
  await button(ada, "Net graph").click();
  await ada.getByRole("slider", { name: "Add delay" }).fill("300");
  await expect(ada.getByRole("group", { name: "RTT" })).toHaveText(/^RTT[2-9]\d\d ms$/);

  await ada.evaluate(() =>
    addEventListener(
      "keydown",
      (event) => (document.body.dataset.keys = (document.body.dataset.keys ?? "") + event.key),
    ),
  );
  await ada.getByLabel("Message").pressSequentially("wa sd");
  await expect(ada.getByLabel("Message")).toHaveValue("wa sd");
  for (const key of ["Escape", "w"]) await ada.keyboard.press(key);
  await expect(ada.locator("body")).toHaveAttribute("data-keys", "w");
});

test("a cut link shows reconnecting, and the game goes on once it is back", async ({
  serve,
  tab,
  page: ada,
}) => {
  const server = await serve();
  let link: WebSocketRoute | undefined;
  let isCut = false;
  await ada.routeWebSocket(/play/, (socket) => {
    if (isCut) void socket.close();
    else (link = socket).connectToServer();
  });
  await ada.goto(server.url({ game, name: "ada", transport: "websocket" }));
  await expect(ada.getByTestId("curtain")).toBeVisible();
  const bob = await seated(tab(server, { game, name: "bob" }));
  await play(ada, bob, "b2");
  await expect(moveList(bob)).toHaveCount(1);

  isCut = true;
  await link?.close();
  await expect(ada.getByTestId("curtain")).toContainText("Reconnecting");
  await play(bob, ada, "a1");
  isCut = false;
  await play(ada, bob, "c3");
  await expect(moveList(ada)).toHaveText(["b2", "a1", "c3"]);
});
