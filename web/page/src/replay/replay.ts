// The replay viewer: it opens a match file, and plays it through the game's own view.

import "./replay.css";

import { openReplay, type Replay } from "tickwire";
import { describe, type Game } from "../catalogue";
import { button, fill, h } from "../dom";
import { icon, iconButton } from "../icons";
import { Arena } from "../play/arena";
import { ResultBanner } from "../play/result";
import { muteButton } from "../play/sound";
import type { Navigation, Screen } from "../screen";
import { explain } from "../words";
import { ReplayControls } from "./controls";

/** A file is read whole, and then copied into wasm. */
const MAX_MEGABYTES = 256;

async function read(file: File): Promise<{ replay: Replay } & Awaited<ReturnType<Game["load"]>>> {
  if (file.size > MAX_MEGABYTES * 2 ** 20) throw new Error(`it is larger than ${MAX_MEGABYTES} MB`);
  const replay = await openReplay(new Uint8Array(await file.arrayBuffer()));
  try {
    return { replay, mount: (await describe(replay.game).load()).mount };
  } catch (error) {
    replay.close();
    throw error;
  }
}

export function replayScreen(navigation: Navigation): Screen {
  const picker = h("input", { type: "file", accept: ".twm", "aria-label": "Match file", hidden: true });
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
      h("h2", {}, "Drop a match file here"),
      h(
        "p",
        { class: "dim" },
        "The server keeps a .twm file of each match in its data folder. Nothing is uploaded.",
      ),
      button("Choose a file", () => picker.click(), "primary large"),
      notice,
    ),
  );
  let playing: { arena: Arena; replay: Replay } | null = null;
  /** The file that was asked for last; any other that is still being read is stale. */
  let wanted: File | null = null;

  function stop(): void {
    playing?.arena.stop();
    playing?.replay.close();
    playing = null;
  }

  async function open(file: File): Promise<void> {
    wanted = file;
    const opened = await read(file).catch(
      (error: unknown) => `“${file.name}” cannot be opened. ${explain(error)}`,
    );
    if (typeof opened === "string") {
      if (playing) playing.arena.toast(opened);
      else notice.textContent = opened;
      return;
    }
    const { replay, mount } = opened;
    if (wanted !== file) {
      replay.close();
      return;
    }
    stop();
    const [arena, result, controls] = [new Arena(), new ResultBanner(), new ReplayControls(replay)];
    playing = { arena, replay };
    heading.textContent = `${describe(replay.game).title} replay`;
    fileName.textContent = file.name;
    fill(main, result.element, arena.element, controls.element);
    arena.element.addEventListener("keydown", (event) => event.defaultPrevented || controls.press(event));
    arena.focus();
    arena.run(mount, { match: replay, controls: null, ghosts: () => null }, () => {
      controls.update();
      result.update(replay);
    });
    if (replay.torn) arena.toast("This file ends before its match did.");
    controls.toggle();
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
