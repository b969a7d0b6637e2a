// Game records: saved from a match, opened for review, and played on from.

import { readFileSync } from "node:fs";

import type { Page } from "@playwright/test";

import { expect, test } from "./harness.ts";
import { button, moveList, PHONE, play, point, seated } from "./moves.ts";

async function download(page: Page, format: string): Promise<{ name: string; buffer: Buffer }> {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    button(page, `Download ${format}`).click(),
  ]);
  return { name: file.suggestedFilename(), buffer: readFileSync(await file.path()) };
}

async function open(page: Page, file: { name: string; buffer: Buffer }): Promise<void> {
  await page
    .getByLabel("Record or match file")
    .setInputFiles({ ...file, mimeType: "application/octet-stream" });
}

const GAMES = [
  {
    game: "go",
    format: "SGF",
    moves: "q16 d4 q4",
    last: "q4, black",
    result: "RE[B+R",
    name: "go-ada-bob.sgf",
  },
  {
    game: "gomoku",
    format: "SGF",
    moves: "h8 i9 j8",
    last: "j8, black",
    result: "RE[B+R",
    name: "gomoku-ada-bob.sgf",
  },
  {
    game: "xiangqi",
    format: "PGN",
    moves: "h2-e2 h9-g7 h0-g2",
    last: "g2, red horse",
    result: '[Result "1-0"]',
    name: "xiangqi-ada-bob.pgn",
  },
];

for (const { game, format, moves, last, result, name } of GAMES) {
  test(`a game of ${game} is saved as ${format} and opened again`, async ({ serve, tab }) => {
    const server = await serve();
    // In gomoku the second player to enter moves first.
    const names = game === "gomoku" ? ["bob", "ada"] : ["ada", "bob"];
    const tabs = new Map<string, Page>();
    for (const name of names) tabs.set(name, await seated(tab(server, { game, name })));
    const [ada, bob] = [tabs.get("ada")!, tabs.get("bob")!];
    await play(ada, bob, moves);
    await expect(moveList(bob)).toHaveCount(3);
    const listed = await moveList(bob).allTextContents();
    expect(String((await download(bob, format)).buffer)).not.toContain(result);
    await button(bob, "Resign").click();
    await button(bob, "Yes, resign").click();
    await expect(ada.getByTestId("result")).toBeVisible();
    const file = await download(ada, format);
    expect(file.name).toBe(name);
    expect(String(file.buffer)).toContain(result);

    await button(ada, "Leave").click();
    await button(ada, "Open a record or replay").click();
    await open(ada, file);
    await expect(moveList(ada)).toHaveText(listed);
    await expect(ada.locator(".board-seat bdi")).toHaveText(["ada", "bob"]);
    await button(ada, "Last move").click();
    await expect(point(ada, last.split(",")[0])).toHaveAccessibleName(last);
    await expect(ada.getByTestId("comment")).toContainText("Result");
  });
}

test("a record shows its comments as text, is played on from a move, and a bad one says why", async ({
  serve,
  tab,
}) => {
  const ada = await tab(await serve(), { replay: true }, PHONE);
  await open(ada, { name: "bad.sgf", buffer: Buffer.from("(;SZ[9];B[ee];W[ee])") });
  await expect(ada.getByRole("alert")).toContainText(/bad\.sgf.*move 2.*e5/i);

  // The black player's name is 吴清源 in GB2312.
  const sgf = "(;CA[GB2312]SZ[9]PB[\xce\xe2\xc7\xe5\xd4\xb4];B[ee]C[<b>Centre</b>];W[cc];B[gg];W[cg])";
  await open(ada, { name: "good.sgf", buffer: Buffer.from(sgf, "latin1") });
  await expect(ada.locator(".board-seat bdi")).toHaveText(["吴清源", "White"]);
  await ada.keyboard.press("ArrowRight");
  await expect(ada.getByTestId("comment")).toHaveText("<b>Centre</b>");
  await moveList(ada).nth(1).tap();
  await expect(ada.getByTestId("turn")).toHaveText("Move 2 of 4");

  await button(ada, "Play on").tap();
  await ada.getByLabel("Your name").fill("ada");
  await ada.getByLabel("Computer's level").selectOption("easy");
  await button(ada, "Play the computer").tap();
  await expect(ada.getByTestId("turn")).toHaveText("Your move");
  await expect(moveList(ada)).toHaveText(["e5", "c7"]);
  await point(ada, "g3").click();
  await expect(moveList(ada)).toHaveCount(4);
});

test("any game of a file opens, also after a broken one, and as gomoku if the visitor says so", async ({ serve, tab }) => {
  const ada = await tab(await serve(), { replay: true });
  const sgf = "(;SZ[15];B[aa];W[aa])(;GM[1]SZ[15]RE[B+];B[ha];W[aa];B[ab];W[hh];B[ba])";
  await open(ada, { name: "two.sgf", buffer: Buffer.from(sgf) });
  await expect(ada.getByRole("alert")).toContainText("Move 2");
  await ada.getByRole("spinbutton", { name: "Game" }).fill("2");
  await ada.keyboard.press("Enter");
  await button(ada, "Last move").click();
  await expect(point(ada, "a15")).toHaveAccessibleName("a15, empty");
  await expect(ada.getByTestId("comment")).toHaveText("Result: Black wins");

  await ada.getByLabel("Read as gomoku").check();
  await expect(ada.getByRole("heading", { name: "Gomoku record" })).toBeVisible();
  await button(ada, "Last move").click();
  await expect(point(ada, "a15")).toHaveAccessibleName("a15, white");
});

test("play goes on with the side that is to move, and not from a game's end", async ({ serve, tab }) => {
  const ada = await tab(await serve(), { replay: true });
  const won = "(;GM[4];B[aa];W[ba];B[ab];W[bb];B[ac];W[bc];B[ad];W[bd];B[ae])";
  await open(ada, { name: "won.sgf", buffer: Buffer.from(won) });
  await button(ada, "Last move").click();
  await expect(button(ada, "Play on")).toBeDisabled();
  await button(ada, "Previous move").click();
  await expect(button(ada, "Play on")).toBeEnabled();

  await open(ada, { name: "problem.sgf", buffer: Buffer.from("(;SZ[9]AB[cc]PL[W])") });
  await expect(ada.getByTestId("turn")).toHaveText("Move 0 of 0");
  await button(ada, "Play on").click();
  await ada.getByLabel("Your name").fill("ada");
  await button(ada, "Play the computer").click();
  await expect(ada.locator(".board-seat[aria-current]")).toContainText("white · you");
});
