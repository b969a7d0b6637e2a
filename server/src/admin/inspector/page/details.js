// The side panel's read-outs: the standing, an entity's fields, a seat's sight, desync reports and events.

/** @import { Client, Desync, Entity, Live, Picture, Rules } from "./types.d.ts" */

import { find, make, setChildren, setOptions, setRows, setText } from "./dom.js";

const MAX_LOG_LINES = 200;
/** More entities than this are picked in the picture. */
const MAX_LISTED = 200;

/**
 * @param {unknown} value
 * @returns {string}
 */
function describe(value) {
  if (Array.isArray(value)) return value.map(describe).join(", ");
  if (typeof value === "number") return String(Number(value.toFixed(3)));
  return value === undefined || value === null ? "–" : JSON.stringify(value);
}

/** @param {readonly string[]} lines */
export function log(lines) {
  const list = find("#log", HTMLElement);
  for (const line of lines) list.prepend(make("li", line));
  while (list.children.length > MAX_LOG_LINES) list.lastElementChild?.remove();
}

/**
 * @param {Live} live
 * @param {Client | null} client
 */
export function showStanding({ players, result }, client) {
  const parts = [`${players.length} in seats`];
  if (client) parts.push(client.seat === null ? "you watch" : `you have seat ${client.seat}`, `round trip ${client.rttMs.toFixed(0)} ms`);
  if (result) parts.push(`ended by ${result.reason}, winning seats: ${result.winners.join(", ") || "none"}`);
  setText(find("#standing", HTMLElement), parts.join(" · "));
  find("#rematch", HTMLElement).hidden = !result || typeof client?.seat !== "number";
}

/**
 * @param {Live} live
 * @param {number | null} chosen
 */
export function showSeats({ players }, chosen) {
  const seats = players.map(({ seat, name }) => /** @type {const} */ ([String(seat), `${seat}: ${name}`]));
  setOptions(find("#seen-by", HTMLSelectElement), [["", "the server"], ...seats], String(chosen ?? ""));
}

/**
 * @param {Rules} rules
 * @param {Picture} picture
 * @param {Client | null} client
 * @param {number | null} chosen
 */
export function showEntity(rules, picture, client, chosen) {
  /** @param {Entity} entity */
  const option = ({ id, kind, seat }) =>
    /** @type {const} */ ([String(id), `${rules.kinds[kind].name} ${id}${seat === null ? "" : `, seat ${seat}`}`]);
  const ownedFirst = picture.entities.toSorted((first, second) => Number(first.seat === null) - Number(second.seat === null));
  const listed = ownedFirst.filter(({ id }, index) => index < MAX_LISTED || id === chosen);
  setOptions(find("#entity", HTMLSelectElement), [["", "none"], ...listed.map(option)], String(chosen ?? ""));

  const truth = picture.entities.find(({ id }) => id === chosen);
  const drawn = client?.entities.find(({ id }) => id === chosen);
  const entity = truth ?? drawn;
  const table = find("#values", HTMLElement);
  if (!entity) return setRows(table, []);
  const { fields } = rules.kinds[entity.kind];
  const columns = [
    ["field", ...fields],
    ["server", ...fields.map((_, index) => describe(truth?.values[index]))],
  ];
  if (client) columns.push(["drawn", ...fields.map((_, index) => describe(drawn?.values[index]))]);
  if (picture.seen) {
    const hidden = picture.seen[entity.id];
    columns.push(["to the seat", ...fields.map((_, index) => (hidden && !hidden.includes(index) ? "sent" : "hidden"))]);
  }
  setRows(table, columns[0].map((_, row) => columns.map((column) => column[row])));
}

/**
 * @param {readonly Desync[]} desyncs
 * @param {(desync: Desync) => void} open
 */
export function showDesyncs(desyncs, open) {
  find("#desyncs", HTMLElement).hidden = desyncs.length === 0;
  setChildren(find("#reports", HTMLElement), desyncs, (desync) => {
    const button = make("button", `tick ${desync.tick}, ${desync.player}`);
    button.onclick = () => {
      const rows = desync.differences.map(({ entity, field, left, right, left_value, right_value }) => [
        entity === null ? field : `entity ${entity}, ${field}`,
        `${left_value} (${left})`,
        `${right_value} (${right})`,
      ]);
      setRows(find("#differences", HTMLElement), desync.unknown ? [[desync.unknown]] : [["value", "server", desync.player], ...rows]);
      open(desync);
    };
    return button;
  });
}
