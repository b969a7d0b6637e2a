// What the page tells a player of the others, of the rules and of the connection.

import { expect, test } from "./harness.ts";
import { agreeing, button, computer, moveList, play, point, seated } from "./moves.ts";

test("a rival who leaves after the result is named, and Rematch says what it would do", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game: "tictactoe", name: "ada" }));
  await expect(ada.getByTestId("curtain")).toContainText("The game needs 1 more player.");
  const bob = await seated(tab(server, { game: "tictactoe", name: "bob" }));
  await play(ada, bob, "a1 b1 b2 c1 c3");
  await expect(bob.getByTestId("result")).toBeVisible();
  await button(bob, "Leave").click();
  await expect(ada.getByTestId("result")).toContainText("bob has left.");
  await expect(button(ada, "Wait for a new rival")).toBeVisible();
});

test("in fruit, a rematch that was asked of a rival who leaves does not become a solo game", async ({ serve, tab }) => {
  const server = await serve();
  const options = { drop_line: 100, height: 200, width: 400, overflow_seconds: 0.5, radii: Array(11).fill(90) };
  const ada = await seated(tab(server, { game: "fruit", name: "ada", options }));
  await expect(ada.getByTestId("curtain")).toContainText("The game needs 1 more player.");
  const bob = await seated(tab(server, { game: "fruit", name: "bob", options }));
  // Nobody drops anything.
  await expect(ada.getByTestId("result")).toBeVisible({ timeout: 30_000 });
  await button(ada, "Rematch").click();
  await expect(bob.getByTestId("result")).toContainText("ada wants a rematch");
  await button(bob, "Leave").click();
  await expect(ada.getByTestId("result")).toContainText("bob has left.");
  await expect(button(ada, "Play alone")).toBeEnabled();
});

test("a player who is out of a game of three is told so, and can start another", async ({ serve, tab }) => {
  const ada = await seated(
    tab(await serve(), { game: "chinese-checkers", name: "ada", computer: "easy", options: { seats: 3 } }),
  );
  const code = await ada.getByTestId("room-code").textContent();
  await button(ada, "Resign").click();
  await button(ada, "Yes, resign").click();
  await expect(ada.getByTestId("result")).toContainText("You are out");
  await button(ada, "New game").click();
  await expect(ada.getByTestId("room-code")).not.toHaveText(code ?? "");
  await expect(ada.getByTestId("turn")).toHaveText("Your move");
  await expect(ada.getByTestId("roster").getByRole("listitem")).toHaveCount(3);
});

test("an absent rival's seat is counted down, and an offer that lapses was not declined", async ({ serve, tab }) => {
  const server = await serve({ config: "[rooms]\nidle_seconds = 2" });
  const ada = await seated(tab(server, { game: "tictactoe", name: "ada", room: "r" }));
  const bob = await seated(tab(server, { game: "tictactoe", name: "bob", room: "r" }));
  await button(ada, "Offer draw").click();
  await expect(bob.getByText("ada offers a draw.")).toBeVisible();
  await button(bob, "Leave").click();
  await expect(ada.getByText("bob left.")).toBeVisible();
  await expect(ada.getByTestId("curtain")).toContainText("Waiting for players");
  expect(await ada.getByText("Your offer was declined.").count()).toBe(0);

  const cy = server.client("--game", "tictactoe", "--name", "cy", "--room", "r");
  await cy.next("joined");
  await cy.stop("SIGKILL");
  await expect(ada.getByTestId("absences")).toHaveText(/^cy is away. The seat is held for 1:2\d at most.$/);
});

test("Go says why a point is illegal and that the marks have changed, and lists no marking", async ({ serve, tab }) => {
  const server = await serve();
  const options = { size: 9, white: "a2 b1", black: "e5" };
  const ada = await seated(tab(server, { game: "go", name: "ada", room: "r", options }));
  const bob = await seated(agreeing(tab(server, { game: "go", name: "bob", room: "r" })));
  await expect(ada.getByTestId("turn")).toHaveText("Your move");
  await point(ada, "a1").click({ force: true });
  await expect(ada.getByText("a1 is suicide.")).toBeVisible();

  await button(ada, "Pass").click();
  await button(bob, "Pass").click();
  await point(ada, "e5").click();
  await button(ada, "Agree").click();
  await expect(bob.getByTestId("turn")).toContainText("your rival changed the dead stones");
  await expect(moveList(bob)).toHaveText(["pass", "pass"]);
  await expect(moveList(bob).last()).toHaveAttribute("data-side", "white");
});

test("an undo says how many moves it takes back", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await seated(tab(server, { game: "tictactoe", name: "ada" }));
  const bob = await seated(tab(server, { game: "tictactoe", name: "bob" }));
  await play(ada, bob, "a1 b1");
  await expect(moveList(ada)).toHaveCount(2);
  await button(ada, "Undo").click();
  await expect(bob.getByText("ada asks to undo the last 2 moves.")).toBeVisible();
  await button(bob, "Accept").click();
  await expect(ada.getByText("2 moves were taken back.")).toBeVisible();
});

test("a threefold repetition in xiangqi can be claimed", async ({ serve, tab }) => {
  const options = { moves: "b0c2 b9c7 c2b0 c7b9 ".repeat(2) };
  const ada = await seated(tab(await serve(), { game: "xiangqi", name: "ada", computer, options }));
  await button(ada, "Claim draw").click();
  await expect(ada.getByTestId("result")).toContainText("DrawBy repetition");
});

test("a full private room is watched by its code, and a reload keeps the chat and the count", async ({ serve, tab }) => {
  const server = await serve({ config: "[limits]\nspectators = 1" });
  const ada = await seated(tab(server, { game: "tictactoe", name: "ada", room: "den", private: true, computer }));
  const cy = await tab(server, { game: "tictactoe" });
  await cy.getByLabel("Your name").fill("cy");
  await cy.getByLabel("Room code").fill("den");
  await button(cy, "Watch room").click();
  await expect(cy.getByText("you are watching")).toBeVisible();
  await ada.getByLabel("Message").fill("hello");
  await ada.keyboard.press("Enter");
  await expect(cy.getByRole("log")).toContainText("hello");

  // There is no room for a second spectator.
  await cy.reload();
  await expect(cy.getByText("you are watching")).toBeVisible();
  await expect(cy.getByRole("log").locator("p")).toHaveText(["ada hello"]);
});

test("a lost connection is told in a player's words", async ({ serve, tab }) => {
  const server = await serve();
  const ada = await tab(server, { game: "go" });
  await ada.getByLabel("Your name").fill("ada");
  await server.stop("SIGKILL");
  await button(ada, "Quick match").click();
  await expect(ada.getByRole("alert")).toContainText("check the connection");
  await expect(ada.locator("body")).not.toContainText(/origin|fetch/);
});
