// The mahjong view: whole hands against computers, and staged positions for what a deal seldom gives.

import type { Locator, Page } from "@playwright/test";

import type { MahjongView } from "../page/src/games/mahjong/types.ts";
import { expect, test } from "./harness.ts";
import { meld, NAMES, POSITION, side, stage, tiles } from "./mahjong-stage.ts";
import { button, seated } from "./moves.ts";

const phone = (width: number, height: number) => ({
  viewport: { width, height },
  hasTouch: true,
  isMobile: true,
});
const [UPRIGHT, SIDEWAYS] = [phone(360, 740), phone(740, 360)];

const QUICK = {
  name: "ada",
  computer: "easy,least_ms=0",
  options: { length: "hand", min_call_seconds: 0, call_seconds: 60, turn_seconds: 60 },
  debug: true,
};

/** The later discards of a hand are made by keyboard, which is quicker. */
const BY_POINTER = 4;

const hand = (page: Page): Locator => page.getByRole("group", { name: "Your hand" }).getByRole("button");
const playable = (page: Page): Locator => page.locator('.mahjong-hand > [aria-disabled="false"]');
const choices = (page: Page): Locator => page.getByRole("group", { name: "Choices" }).getByRole("button");
const sheet = (page: Page): Locator => page.getByRole("region", { name: "Score" });
const discards = (text: string, verb = "discard") => tiles(text).map((tile) => `${verb} ${tile} @40`);

/** The first view after the prompt `ply` that asks something of the player, or ends the match. */
async function nextPrompt(page: Page, ply: number): Promise<MahjongView> {
  const view = await page.waitForFunction((after) => {
    const { view } = (window as unknown as { room: { view: MahjongView | null } }).room;
    return view && (view.result !== null || (view.ply > after && view.legal.length > 0)) && view;
  }, ply);
  return (await view.jsonValue()) as MahjongView;
}

/** Discards every drawn tile and passes every call. Gives the last view. */
async function playHand(page: Page, size: number, touch: boolean) {
  const thrown: string[] = [];
  let view = await nextPrompt(page, -1);
  for (; !view.result; view = await nextPrompt(page, view.ply)) {
    if (view.phase === "call") {
      // A better call closes the window without this seat's answer, and a key cannot miss as a click would.
      await page.keyboard.press("x");
      continue;
    }
    await expect(playable(page)).toHaveCount(size + 1);
    const drawn = hand(page).last();
    if (thrown.length >= BY_POINTER) for (const key of ["End", "Enter"]) await page.keyboard.press(key);
    else if (touch) for (const _ of ["raise", "discard"]) await drawn.tap();
    else await drawn.click();
    thrown.push(view.drawn ?? "");
  }
  expect(view.players[view.seat ?? -1]?.discards.map(({ tile }) => tile)).toEqual(thrown);
  return view;
}

async function expectScore(
  page: Page,
  { hand_end: end, standings }: MahjongView,
  unit: string,
): Promise<void> {
  const wins = end?.wins ?? [];
  const number = (amount: number) => amount.toLocaleString("en").replace("-", "−");
  await expect(sheet(page).getByRole("heading")).toHaveText(
    wins.length ? wins.map(() => /wins|nagashi/) : [/^Draw/],
  );
  for (const [at, win] of wins.entries()) {
    const part = page.getByTestId("win").nth(at);
    await expect(part.getByRole("list", { name: /^(Yaku|Tai)$/ }).getByRole("listitem")).toHaveText(
      win.patterns.map(({ value }) => RegExp(`${value} ${unit}$`)),
    );
    const gain = end?.deltas[win.seat] ?? 0;
    await expect(part).toContainText(`${number(gain)} points`);
    const lines = await part.getByRole("list", { name: "Points" }).locator("strong").allTextContents();
    const sum = lines.reduce((all, line) => all + Number(line.replace(",", "").replace("−", "-")), 0);
    expect(lines.length > 0 ? sum : win.points).toBe(gain);
  }
  const table = sheet(page).getByRole("table", { name: "Final standings" });
  await expect(table.locator("td:last-child")).toHaveText(standings?.map(({ score }) => number(score)) ?? []);
}

for (const { game, size, unit } of [
  { game: "riichi", size: 13, unit: "han" },
  { game: "taiwanese", size: 16, unit: "tai" },
]) {
  // The spectator's test plays riichi by mouse.
  for (const touch of game === "riichi" ? [true] : [false, true]) {
    test(`a hand of ${game} is played to its score ${touch ? "on a phone" : "by mouse"}`, async ({
      serve,
      tab,
    }) => {
      const ada = await seated(tab(await serve(), { game, ...QUICK }, touch ? UPRIGHT : {}));
      const view = await playHand(ada, size, touch);
      await expectScore(ada, view, unit);
      await button(ada, "Show table").click();
      await expect(sheet(ada)).toBeHidden();
      await expect(ada.locator(`.mahjong-pond[data-seat="${view.seat}"] use`)).toHaveCount(
        view.players[view.seat ?? -1]?.discards.length ?? -1,
      );
    });
  }
}

test("a hand of riichi is played by mouse, and a spectator and the replay see the same score", async ({
  serve,
  tab,
}) => {
  const server = await serve();
  const ada = await seated(tab(server, { game: "riichi", room: "den", ...QUICK }));
  const eve = await seated(tab(server, { game: "riichi", room: "den", name: "eve", spectate: true }));
  await expect(eve.getByRole("img", { name: /^Hand of / })).toHaveCount(4);
  await expect(eve.getByRole("img", { name: "Hand of ada: 13 tiles" })).toBeVisible();
  await expect(hand(eve)).toHaveCount(0);
  const view = await playHand(ada, 13, false);
  for (const page of [ada, eve]) await expectScore(page, view, "han");

  // A server that stops has written all of the file.
  await server.restart();
  await eve.goto(server.url({ replay: true }));
  await eve.locator("input[type=file]").setInputFiles(server.matchFiles());
  const slider = eve.getByRole("slider", { name: "Position" });
  await slider.press("End");
  await expectScore(eve, view, "han");
  await slider.press("Home");
  await expect(sheet(eve)).toBeHidden();
});

test("the table shows melds, riichi and dora, and a call offers each set once", async ({ page }) => {
  const { show, sent } = await stage(page, "riichi");
  await show({
    phase: "call",
    turn: null,
    hand: tiles("234p4056699s777z"),
    call: { from: 3, tile: "6s", kind: "discard", answer: null },
    legal: ["pass @40", "chi 4s 5s @40", "chi 4s 0s @40", "pon 6s 6s @40"],
    waits: tiles("69s"),
    furiten: true,
  });
  await expect(page.getByTestId("seat").nth(1)).toContainText(NAMES[1] ?? "");
  await expect(page.getByTestId("seat").nth(3).getByRole("img")).toHaveAccessibleName("East, the dealer");
  await expect(page.locator('[data-seat="1"] .sideways')).toHaveAttribute("data-kind", "2s");
  await expect(page.locator(".mahjong-pond .marked")).toHaveAttribute("data-kind", "6s");
  await expect(page.locator(".mahjong-hand .dora")).toHaveAttribute("data-kind", "4p");
  await expect(page.getByRole("img", { name: "Hand of cy" }).locator(".sideways")).toHaveCount(3);
  await expect(page.getByText("Furiten")).toBeVisible();
  await expect(page.getByRole("timer")).toHaveText("10");
  await expect(playable(page)).toHaveCount(0);
  await expect(choices(page)).toHaveText([/^Pon/, /^Chi/, /^Chi/, /^Pass/]);
  await button(page, "Chi 4 bamboo, red 5 bamboo, 6 bamboo").dblclick();
  expect(await sent()).toEqual(["chi 4s 0s @40"]);
});

test("riichi, a kan and resigning work by keyboard", async ({ page }) => {
  const { show, sent } = await stage(page, "riichi");
  const press = async (keys: string) => {
    for (const key of keys.split(" ")) await page.keyboard.press(key);
    return sent();
  };
  const legal = [...discards("340m234p569s7z"), ...discards("56s", "riichi"), "kan 9s @40"];
  const turn = { hand: tiles("340m234p56999s77z"), drawn: "9s", legal };
  await show(turn);
  expect(await press("r End Enter")).toEqual([]);
  await expect(playable(page)).toHaveCount(2);
  expect(await press("Escape")).toEqual([]);
  await expect(playable(page)).toHaveCount(14);
  expect(await press(`r Home ${"ArrowRight ".repeat(6)}Enter`)).toEqual(["riichi 5s @40"]);

  await show({ ...turn, ply: 41, legal: ["discard 9s @41", "kan 9s @41"] });
  await expect(hand(page).last()).toBeFocused();
  expect(await press("k")).toEqual(["kan 9s @41"]);
  await button(page, "Resign").press("Enter");
  expect(await press("Enter")).toEqual([]);
  await button(page, "Resign").press("Enter");
  await button(page, "Yes, resign").press("Enter");
  expect(await sent()).toEqual(["resign"]);
});

for (const device of [UPRIGHT, SIDEWAYS]) {
  test(`17 tiles fit a phone ${device.viewport.width} wide, and one tap never discards`, async ({ tab }) => {
    const page = await tab("about:blank", {}, device);
    const { show, sent } = await stage(page, "taiwanese");
    const held = { hand: tiles("123456789m123456p1z"), dora: [] };
    await show({ ...held, turn: 3 });
    // A tile raised before the turn is lowered when the turn comes.
    await hand(page).first().tap({ force: true });
    await show({ ...held, ply: 41, drawn: "2z", legal: discards("123456789m123456p12z") });
    await expect(hand(page)).toHaveCount(17);
    for (const tile of await hand(page).all()) {
      await expect(tile).toBeInViewport({ ratio: 0.99 });
      expect((await tile.boundingBox())?.width).toBeGreaterThan(34);
    }
    await hand(page).first().tap();
    await hand(page).last().tap();
    expect(await sent()).toEqual([]);
    await button(page, "Discard south").tap();
    expect(await sent()).toEqual(["discard 2z @40"]);
  });
}

test("the score sheet lists each winner's yaku, and who is tenpai in a draw", async ({ page }) => {
  const { show, sent } = await stage(page, "riichi");
  const patterns = [
    { name: "Riichi", value: 1 },
    { name: "Chinitsu", value: 6 },
  ];
  const win = {
    seat: 1,
    from: 0,
    tile: "7s",
    liable: null,
    patterns,
    value: 7,
    fu: 40,
    limit: "haneman",
    points: 12_000,
  };
  const end = {
    reason: "ron",
    wins: [
      win,
      {
        ...win,
        seat: 2,
        patterns: [{ name: "Tanyao", value: 1 }],
        value: 1,
        fu: 30,
        limit: null,
        points: 1000,
      },
    ],
    hands: [null, tiles("1112345667899s"), tiles("234m567p5688s"), null],
    ura_dora: ["3z"],
    deltas: [-13_300, 13_300, 1000, 0],
    ready: [],
  };
  const players = POSITION.players.with(2, side("1z", { tiles: 10, melds: [meld("pon", "222p", 0)] }));
  const over = { phase: "hand_end", turn: null, players, legal: ["next @40"] } as const;
  await show({ ...over, hand_end: end });
  await expect(page.getByTestId("win")).toContainText([
    `${NAMES[1]} wins by ron from adaDora indicatorsUraRiichi1 hanChinitsu6 han7 han 40 fuHaneman12,000 points`,
    "cy wins by ron from adaDora indicatorsTanyao1 han1 han 30 fu1,000 points",
  ]);
  await expect(sheet(page).getByRole("img", { name: /8 bamboo, 7 bamboo, pon of 2 circles/ })).toBeVisible();
  await expect(sheet(page).getByRole("row", { name: "ada" })).toContainText("−13,300");
  await button(page, "Next hand").click();
  expect(await sent()).toEqual(["next @40"]);

  await show({ ...over, hand_end: { ...end, reason: "exhaustive", wins: [] } });
  await expect(sheet(page).getByRole("heading")).toHaveText("Draw: the wall is empty");
  await expect(sheet(page).getByText("is tenpai")).toHaveCount(2);
});
