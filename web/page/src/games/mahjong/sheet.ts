// The score sheet: how a hand ended, what it was worth, who paid, and the final standings.

import type { Seat } from "tickwire";
import { type Child, h } from "../../dom";
import { capital, count } from "../../words";
import { joined, meldStrip, picture, row } from "./strips";
import type { HandEnd, Item, Scene, Tile, Win } from "./types";
import { change, endingName, patternName, points, roundName } from "./wording";

const RANKS = ["1st", "2nd", "3rd", "4th"];

function revealed({ view }: Scene, end: HandEnd, seat: Seat, winning: Tile | null): Child {
  const melds = (view.players[seat]?.melds ?? []).map((meld) => meldStrip(meld, seat));
  const parts = [row(end.hands[seat] ?? []), row(winning ? [winning] : [], "marked"), ...melds.reverse()];
  const whole = joined(parts, 8);
  return whole.width > 0 && picture(whole);
}

function tileLine(label: string, tiles: readonly Tile[]): Child {
  return tiles.length > 0 && h("span", {}, label, picture(row(tiles)));
}

function headline({ name, japanese }: Scene, { reason }: HandEnd, { seat, from }: Win): Child[] {
  const who = (one: Seat) => h("bdi", {}, name(one));
  if (reason === "flowers") return [who(seat), " wins with flowers"];
  if (reason === "nagashi_mangan") return [who(seat), " has nagashi mangan"];
  if (from === null) return [who(seat), japanese ? " wins by tsumo" : " wins by self-draw"];
  return [who(seat), japanese ? " wins by ron from " : " wins on a tile from ", who(from)];
}

function itemName({ name, count: times, each, payers }: Item): string {
  const fromEach = payers > 1 ? `, from each of ${payers}` : "";
  const names: Readonly<Record<string, string>> = {
    hand: "The hand",
    counters: `${count(times, "counter")} at ${points(each)}`,
    sticks: `${count(times, "riichi stick")} at ${points(each)}`,
    base: `Base of ${points(each)}${fromEach}`,
    tai: `${times} tai at ${points(each)}${fromEach}`,
    dealer_tai: `The dealer's ${times} tai at ${points(each)}`,
    paid: "Paid to another winner",
  };
  return names[name] ?? capital(name);
}

/** The sum that leads to a winner's points. A hand that is paid for and nothing else needs none. */
function itemList(items: readonly Item[]): Child {
  const line = (item: Item) => h("li", {}, h("span", {}, itemName(item)), h("strong", {}, points(item.points)));
  return items.some(({ name }) => name !== "hand") && h("ul", { "aria-label": "Points" }, ...items.map(line));
}

function winPart(scene: Scene, end: HandEnd, win: Win): HTMLElement {
  const { view, japanese, name } = scene;
  const unit = japanese ? "han" : "tai";
  const worth = [`${win.value} ${unit}`, !!win.fu && win.limit !== "yakuman" && `${win.fu} fu`];
  const side = view.players[win.seat];
  const total = win.items?.reduce((sum, item) => sum + item.points, 0) ?? win.points;
  return h(
    "section",
    { "data-testid": "win" },
    h("h2", {}, ...headline(scene, end, win)),
    revealed(scene, end, win.seat, win.tile),
    h(
      "p",
      { class: "mahjong-extras" },
      tileLine("Dora indicators", view.dora),
      tileLine("Ura", side?.riichi ? end.ura_dora : []),
      tileLine("Flowers", side?.flowers ?? []),
    ),
    h(
      "ul",
      { "aria-label": japanese ? "Yaku" : "Tai" },
      ...win.patterns.map((pattern) =>
        h("li", {}, h("span", {}, patternName(pattern.name)), h("strong", {}, `${pattern.value} ${unit}`)),
      ),
    ),
    itemList(win.items ?? []),
    h(
      "p",
      { class: "mahjong-worth" },
      h("span", {}, worth.filter(Boolean).join(" ")),
      win.limit !== null && h("em", {}, capital(win.limit)),
      h("strong", {}, `${points(total)} points`),
    ),
    win.liable !== null && h("p", { class: "dim" }, h("bdi", {}, name(win.liable)), " is liable (pao)."),
  );
}

function drawPart(scene: Scene, end: HandEnd): HTMLElement {
  const tenpai = scene.japanese && end.reason === "exhaustive";
  const hands = end.hands.flatMap((hand, seat) =>
    hand === null
      ? []
      : [
          h("p", { class: "dim" }, h("bdi", {}, scene.name(seat)), tenpai && " is tenpai"),
          revealed(scene, end, seat, null),
        ],
  );
  return h(
    "section",
    {},
    h("h2", {}, endingName(end.reason)),
    ...hands,
    tenpai && hands.length === 0 && h("p", { class: "dim" }, "Nobody is tenpai."),
  );
}

/** The seats with their payments: by wind during the match, and by rank at its end. */
function scores({ view, own, name }: Scene): HTMLElement {
  const { standings, hand_end: end } = view;
  const byWind = view.players.map((_, at) => {
    const seat = ((view.round?.dealer ?? 0) + at) % 4;
    return { seat, rank: null, score: view.players[seat]?.score ?? 0 };
  });
  const lines = (standings ?? byWind).map(({ seat, rank, score }) => {
    const delta = end?.deltas[seat] ?? 0;
    const note = view.out.includes(seat)
      ? h("span", { class: "tag" }, "out")
      : !standings &&
        !!end?.ready.includes(seat) &&
        h("span", { role: "img", "aria-label": "ready", class: "gain" }, "✓");
    return h(
      "tr",
      { "aria-current": seat === own && "true" },
      h("td", { class: "dim" }, rank === null ? capital(view.sides[seat] ?? "") : (RANKS[rank - 1] ?? "")),
      h("th", { scope: "row" }, h("p", {}, h("bdi", { class: "clip" }, name(seat)), note)),
      h("td", { class: delta > 0 ? "gain" : "loss" }, delta === 0 ? "" : change(delta)),
      h("td", {}, points(score)),
    );
  });
  const title = standings ? "Final standings" : "Payments";
  return h("table", {}, h("caption", { class: "caption" }, title), h("tbody", {}, ...lines));
}

export function sheet(scene: Scene): Child[] {
  const { hand_end: end, round } = scene.view;
  const parts = !end
    ? []
    : end.wins.length > 0
      ? end.wins.map((win) => winPart(scene, end, win))
      : [drawPart(scene, end)];
  return [
    !!end && h("div", {}, round && h("p", { class: "caption" }, roundName(round)), ...parts),
    scores(scene),
  ];
}
