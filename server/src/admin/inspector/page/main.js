// The inspector's loop: it says what its user wants, and shows the frame that comes back.

/** @import { About, Action, Frame, Wishes } from "./types.d.ts" */

import { Controls } from "./controls.js";
import { log, showDesyncs, showEntity, showSeats, showStanding } from "./details.js";
import { find, setChildren, setOptions, setText } from "./dom.js";
import { Graphs } from "./graphs.js";
import { askAbout, askFrame } from "./server.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

const ABOUT_MS = 400;
/** The wait after a failure, and between frames in a hidden tab. */
const SLOW_MS = 250;

const form = find("#settings", HTMLFormElement);
const problem = find("#problem", HTMLElement);
/** The form's values, as of its last change. The address bar has them too. */
const settings = new URLSearchParams(location.search);
/** With its name and its tokens, a tab keeps its seats through a reload, and through a restart of the server. */
const session = sessionStorage.getItem("session") ?? crypto.getRandomValues(new Uint32Array(2)).join("");
sessionStorage.setItem("session", session);

/** @type {Action[]} */
const actions = [];
const stage = new Stage();
const graphs = new Graphs();
const controls = new Controls((action) => actions.push(action));
const timeline = new Timeline((action) => actions.push(action));
/** @type {number | null} */
let seenBy = null;
/** @type {number | undefined} */
let ownEntity;
let hasShapes = false;

/** @param {Event} event */
function chosenNumber({ target }) {
  const select = /** @type {HTMLSelectElement} */ (target);
  select.blur();
  return select.value === "" ? null : Number(select.value);
}

find("#seen-by", HTMLSelectElement).onchange = (event) => (seenBy = chosenNumber(event));
find("#entity", HTMLSelectElement).onchange = (event) => (stage.chosen = chosenNumber(event));
find("#rematch", HTMLButtonElement).onclick = () => actions.push("rematch");
form.onsubmit = (event) => event.preventDefault();
form.onchange = ({ target }) => {
  if (!form.reportValidity()) return;
  const changed = /** @type {HTMLInputElement | HTMLSelectElement} */ (target);
  if (changed.name === "game" || changed.name === "room") {
    stage.refit();
    sessionStorage.removeItem("tokens");
  }
  // The keys go back to the game.
  if (changed instanceof HTMLSelectElement) changed.blur();
  settings.set(changed.name, changed.value);
  history.replaceState(null, "", `?${settings}`);
};

/** Under `tickwire dev` it plays. On any other server it only looks, until it is told to do more. @param {About} about */
function chooseDefaults({ games, rooms, build }) {
  const game = settings.get("game") ?? rooms[0]?.game ?? games[0];
  const room = build ? "dev" : (rooms.find((each) => each.game === game)?.room ?? "inspector");
  for (const [name, value] of Object.entries({ game, room, role: build ? "play" : "look" })) {
    if (!settings.has(name)) settings.set(name, value);
  }
  setOptions(find("[name=game]", HTMLSelectElement), games.map((name) => [name, name]), game);
  for (const [name, value] of settings) Object.assign(form.elements.namedItem(name) ?? {}, { value });
}

/** @param {About} about */
function showAbout({ rooms, build }) {
  const codes = rooms.filter(({ game }) => game === settings.get("game")).map(({ room }) => room);
  setChildren(find("#rooms", HTMLElement), codes, (code) => new Option(code));
  setText(find("#build", HTMLElement), build?.isBuilding ? "Building…" : (build?.note ?? ""));
  const error = find("#build-error", HTMLElement);
  error.hidden = !build?.error;
  setText(error, build?.error ?? "");
}

/** @returns {Wishes} */
function takeWishes() {
  return {
    session,
    game: settings.get("game") ?? "",
    room: settings.get("room") ?? "",
    role: settings.get("role") ?? "look",
    sync: settings.get("sync") || null,
    bots: Number(settings.get("bots")),
    tokens: JSON.parse(sessionStorage.getItem("tokens") ?? "{}"),
    input: controls.read(stage.aimFrom(ownEntity)),
    rttMs: Math.round(Number(settings.get("rtt"))),
    loss: Number(settings.get("loss")) / 100,
    seenBy,
    at: timeline.at,
    hasShapes,
    actions: actions.splice(0),
  };
}

/** @param {Frame} frame */
function showFrame(frame) {
  const { rules, live, picture, client } = frame;
  setText(problem, frame.problem ?? "");
  log(frame.messages);
  const tokens = { ...JSON.parse(sessionStorage.getItem("tokens") ?? "{}"), ...frame.tokens };
  sessionStorage.setItem("tokens", JSON.stringify(tokens));
  graphs.note(frame);
  if (!rules || !live) return;
  controls.show(rules, client);
  timeline.show(rules, live, picture);
  showStanding(live, client);
  showSeats(live, seenBy);
  showDesyncs(live.desyncs, ({ tick, differences }) => {
    timeline.goTo(tick);
    stage.chosen = differences.find(({ entity }) => entity !== null)?.entity ?? null;
  });
  if (!picture) return;
  hasShapes = true;
  ownEntity = client?.entities.find(({ seat, position }) => seat !== null && seat === client.seat && position)?.id;
  // The client's picture belongs only to a match that runs.
  const drawing = picture.tick === live.tick && !live.isPaused ? client : null;
  stage.draw(picture, drawing);
  showEntity(rules, picture, drawing, stage.chosen);
  const view = find("#view", HTMLElement);
  view.hidden = !rules.isTurnBased;
  setText(view, describeView(picture.view));
}

/** One line for each of its fields. @param {unknown} view */
function describeView(view) {
  if (typeof view !== "object" || view === null) return JSON.stringify(view);
  return Object.entries(view).map(([name, value]) => `${name}: ${JSON.stringify(value)}`).join("\n");
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

addEventListener("pagehide", () => askFrame({ ...takeWishes(), actions: ["close"] }).catch(() => {}));

let aboutDue = 0;
for (;;) {
  try {
    if (performance.now() >= aboutDue) {
      const about = await askAbout();
      if (aboutDue === 0) chooseDefaults(about);
      showAbout(about);
      aboutDue = performance.now() + ABOUT_MS;
    }
    showFrame(await askFrame(takeWishes()));
    await (document.hidden ? sleep(SLOW_MS) : Promise.race([new Promise(requestAnimationFrame), sleep(SLOW_MS)]));
  } catch (error) {
    // The frame that was lost may have had shapes in it.
    hasShapes = false;
    setText(problem, error instanceof Error ? error.message : String(error));
    await sleep(SLOW_MS);
  }
}
