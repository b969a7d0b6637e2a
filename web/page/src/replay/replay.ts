// The replay viewer: it opens a match file or a game record, and shows it through the game's own view.

import "./replay.css";

import { openReplay } from "tickwire";
import { describe, type Game } from "../catalogue";
import { button, fill, h } from "../dom";
import { icon, iconButton } from "../icons";
import { Arena } from "../play/arena";
import { ResultBanner } from "../play/result";
import { muteButton } from "../play/sound";
import { ReviewControls } from "../records/controls";
import { Review } from "../records/review";
import { RecordSource } from "../records/source";
import type { Navigation, Screen } from "../screen";
import { explain } from "../words";
import { ReplayControls } from "./controls";

/** A file is read whole, and then copied into wasm. */
const MAX_MEGABYTES = 256;

/** A file that has been read, and waits for a play area. */
interface Showing {
  readonly title: string;
  /** Puts it in `main`, and starts it. */
  run(main: HTMLElement, arena: Arena): void;
  close(): void;
}

function takeKeys(arena: Arena, controls: { press(event: KeyboardEvent): void }): void {
  arena.element.addEventListener("keydown", (event) => event.defaultPrevented || controls.press(event));
  arena.focus();
}

async function loadView(opened: { game: string; close(): void }): ReturnType<Game["load"]> {
  try {
    return await describe(opened.game).load();
  } catch (error) {
    opened.close();
    throw error;
  }
}

async function readMatch(file: File): Promise<Showing> {
  if (file.size > MAX_MEGABYTES * 2 ** 20) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
  const replay = await openReplay(new Uint8Array(await file.arrayBuffer()));
  const { mount } = await loadView(replay);
  return {
    title: `${describe(replay.game).title} replay`,
    run(main, arena) {
      const [result, controls] = [new ResultBanner(), new ReplayControls(replay)];
      fill(main, result.element, arena.element, controls.element);
      takeKeys(arena, controls);
      arena.run(mount, { match: replay, controls: null, ghosts: () => null }, () => {
        controls.update();
        result.update(replay);
      });
      if (replay.torn) arena.toast("This file ends before its match did.");
      controls.toggle();
    },
    close: () => replay.close(),
  };
}

async function readGame(source: RecordSource, navigation: Navigation): Promise<Showing> {
  const match = new Review(source.read());
  const { mount } = await loadView(match);
  return {
    title: `${describe(match.game).title} record`,
    run(main, arena) {
      const controls = new ReviewControls(match, navigation);
      const review = { end: match.end, seek: (ply: number) => match.seek(ply) };
      fill(main, source.chooser, arena.element, controls.element);
      takeKeys(arena, controls);
      arena.run(mount, { match, controls: null, ghosts: () => null, review });
    },
    close: () => match.close(),
  };
}

/** A game that cannot be read does not keep the visitor from the file's others. */
async function readRecord(source: RecordSource, navigation: Navigation): Promise<Showing> {
  try {
    return await readGame(source, navigation);
  } catch (error) {
    if (!source.chooser.hasChildNodes()) throw error;
    const fault = h("p", { class: "notice", role: "alert" }, `This game cannot be opened. ${explain(error)}`);
    return {
      title: "Record",
      run: (main) => fill(main, source.chooser, h("div", { class: "replay-drop card-body centred" }, fault)),
      close: () => undefined,
    };
  }
}

async function isMatchFile(file: File): Promise<boolean> {
  return /\.twm$/i.test(file.name) || (await file.slice(1, 4).text()) === "TWM";
}

export function replayScreen(navigation: Navigation): Screen {
  // It names no endings, because phones grey out the files whose endings they do not know.
  const picker = h("input", { type: "file", "aria-label": "Record or match file", hidden: true });
  const heading = h("h1", { class: "clip" }, "Replay");
  const fileName = h("bdi", { class: "clip" });
  const notice = h("p", { class: "notice", role: "alert" });
  const main = h(
    "main",
    { class: "play-main" },
    h(
      "div",
      { class: "replay-drop card-body centred" },
      icon("file"),
      h("h2", {}, "Drop a record or a match file here"),
      h(
        "p",
        { class: "dim" },
        "SGF for Go and gomoku, PGN for xiangqi, or a .twm file from the server's data folder. Nothing is uploaded.",
      ),
      button("Choose a file", () => picker.click(), "primary large"),
      notice,
    ),
  );
  let playing: { arena: Arena; opened: Showing } | null = null;
  /** What was asked for last; anything else that is still being read is stale. */
  let wanted: Promise<Showing> | null = null;

  function stop(): void {
    playing?.arena.stop();
    playing?.opened.close();
    playing = null;
  }

  async function read(file: File): Promise<Showing> {
    if (await isMatchFile(file)) return readMatch(file);
    const source = await RecordSource.open(file);
    source.chooser.addEventListener("change", () => void open(file, readRecord(source, navigation)));
    return readRecord(source, navigation);
  }

  async function open(file: File, reading = read(file)): Promise<void> {
    wanted = reading;
    const opened = await reading.catch(
      (error: unknown) => `“${file.name}” cannot be opened. ${explain(error)}`,
    );
    if (typeof opened === "string") {
      if (playing?.arena.element.isConnected) playing.arena.toast(opened);
      else (main.querySelector(".notice") ?? notice).textContent = opened;
      return;
    }
    if (wanted !== reading) {
      opened.close();
      return;
    }
    stop();
    playing = { arena: new Arena(), opened };
    heading.textContent = opened.title;
    fileName.textContent = file.name;
    opened.run(main, playing.arena);
  }

  picker.addEventListener("change", () => {
    const file = picker.files?.[0];
    if (file) void open(file);
    // Otherwise choosing the same file again would be no change.
    picker.value = "";
  });
  const bar = h(
    "header",
    { class: "bar" },
    iconButton("back", "Back to the lobby", () => navigation.go({})),
    h("div", { class: "bar-title" }, heading, h("p", {}, fileName)),
    iconButton("file", "Open a file", () => picker.click()),
    muteButton(),
    picker,
  );
  return {
    title: "Replay",
    element: h("div", { class: "play" }, bar, main),
    open: (file) => void open(file),
    close() {
      wanted = null;
      stop();
    },
  };
}
