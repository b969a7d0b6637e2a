// The screen around a live game: its bar, its side panel, and what the room's events do to them.

import "./room.css";

import type { GameInfo } from "tickwire";
import { isDebugging } from "../address";
import { describe } from "../catalogue";
import { button, field, h, setText } from "../dom";
import { type Entry, queueAgain } from "../entry";
import { iconButton } from "../icons";
import { optionTags, showOptions, unusualOptions } from "../options";
import { Arena } from "../play/arena";
import { ResultBanner } from "../play/result";
import { muteButton } from "../play/sound";
import type { Navigation, Screen } from "../screen";
import { stored } from "../storage";
import { explain, TRANSPORTS } from "../words";
import { Chat, chatText } from "./chat";
import { Absences, rematchLabel, rematchNote } from "./company";
import { Curtain } from "./curtain";
import { NetGraph } from "./netgraph";
import { isOut, phaseOf, playersToStart } from "./phase";
import { Roster } from "./roster";
import { Stay } from "./stay";
import { ignoreDoubleTaps } from "./taps";

/** Where room.css sets the side panel beside the game, and not over it. */
const WIDE = "(min-width: 900px)";
const CHANGES = ["joined", "start", "roster", "view", "lineup", "result", "status"] as const;

/** Keeps the keys that work these controls from the game. Releases still reach it, so that no key sticks. */
function keepKeys(controls: HTMLElement, escape: () => void): void {
  controls.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.key === "Escape") escape();
  });
}

export function roomScreen(entry: Entry, info: GameInfo | undefined, navigation: Navigation): Screen {
  const { room, ticket, mount } = entry;
  const { title } = describe(room.game);
  const stay = new Stay(room, ticket);
  const leave = () => navigation.go({ game: room.game });
  const arena = new Arena();
  const roster = new Roster();
  const chat = new Chat(room);
  const result = new ResultBanner();
  const absences = new Absences(room, info, (text) => arena.toast(text));
  const net = new NetGraph(room, toggleNet);
  const ask = (request: Promise<void>) => void request.catch((error: unknown) => arena.toast(explain(error)));
  const curtain = new Curtain({
    invite: () => void invite(),
    rejoin,
    leave,
    addComputers: info?.turnBased ? (skill) => ask(room.addComputers(skill)) : null,
  });

  const code = h("bdi", { class: "code clip", "data-testid": "room-code" });
  const options = optionTags([]);
  const transport = h("span", { "data-testid": "transport" });
  const fallback = h("p", { class: "fallback", "data-testid": "fallback" });
  const link = h("input", { class: "input", readonly: true, onfocus: () => link.select() });
  const linkField = field("Invite link", link);
  const inviteButton = iconButton("link", "Invite", () => void invite());
  const rematch = button("Rematch", () => ask(room.rematch()), "primary");
  const newGame = button("New game", startAnew, "primary");
  const netButton = iconButton("graph", "Net graph", toggleNet);
  const sideButton = iconButton("chat", "Players and chat", () => showSide(!!side.hidden));
  const side = h(
    "aside",
    { class: "side" },
    roster.element,
    h("div", { class: "stack" }, options, linkField, fallback),
    chat.element,
  );
  const bar = h(
    "header",
    { class: "bar" },
    iconButton("back", "Leave", leave),
    h("div", { class: "bar-title" }, h("h1", { class: "clip" }, title), h("p", {}, code, transport)),
    inviteButton,
    netButton,
    muteButton(),
    sideButton,
  );

  function toggleNet(): void {
    const hadFocus = net.element.contains(document.activeElement);
    netButton.setAttribute("aria-expanded", String(net.toggle()));
    if (hadFocus) netButton.focus();
  }

  function showSide(open: boolean): void {
    side.hidden = !open;
    sideButton.setAttribute("aria-expanded", String(open));
    sideButton.classList.remove("unread");
    chat.scrollToEnd();
  }

  async function invite(): Promise<void> {
    try {
      await navigator.clipboard.writeText(link.value);
      arena.toast("The invite link is copied.");
    } catch {
      // The clipboard needs a secure context, and the user's leave.
      showSide(true);
      link.focus();
      arena.toast("Copy the selected link.");
    }
  }

  function rejoin(): void {
    if (stay.hasLostQueue) ask(navigation.enter(queueAgain(ticket)));
    else location.reload();
  }

  /** For a player who is out, and need not wait for the others to finish. */
  function startAnew(): void {
    const rivals = room.players.filter(({ seat }) => seat !== room.seat);
    const again = queueAgain({ ...ticket, ...(room.options && { options: allowedOptions(room.options) }) });
    const computer = ticket.computer ?? stored.skill.get() ?? "medium";
    ask(navigation.enter(rivals.every((rival) => rival.computer) ? { ...again, computer } : again));
  }

  function allowedOptions(options: object): object {
    return Object.fromEntries(Object.entries(options).filter(([name]) => name in (info?.options ?? {})));
  }

  /** A quick match can move to another room while it waits. */
  function showCode(): void {
    setText(code, room.code);
    const { href } = stay.invitation();
    if (link.value !== href) link.value = href;
    for (const part of [code, linkField, inviteButton]) part.hidden = stay.hasLostQueue;
    document.title = `${title} · ${room.code} · Tickwire`;
  }

  function update(): void {
    stay.update();
    showCode();
    const unusual = unusualOptions(info, room.options ?? ticket.options);
    showOptions(options, unusual);
    const why = room.fallbackReason === null ? "" : `Using WebSocket. ${explain(room.fallbackReason)}`;
    if (why && why !== fallback.textContent && !new URLSearchParams(location.search).has("transport"))
      arena.toast(why);
    setText(fallback, why);
    setText(transport, TRANSPORTS[room.transport]);
    bar.dataset["state"] = room.status.state;
    curtain.update(room, unusual, playersToStart(info, ticket.options));
    absences.update();
    const isOutEarly = phaseOf(room) === "playing" && isOut(room);
    if (isOutEarly) result.show({ headline: "You are out", detail: "The others play on." });
    else result.update(room, rematchNote(room));
    newGame.hidden = !isOutEarly;
    setText(rematch, rematchLabel(room));
    rematch.hidden = room.seat === null || isOutEarly;
    rematch.disabled =
      room.status.state !== "connected" ||
      room.players.some((player) => player.seat === room.seat && player.rematch);
  }

  const subscriptions = [
    ...CHANGES.map((type) => room.on(type, update)),
    room.on("roster", () => roster.update(room)),
    room.on("status", (status) => {
      // On a phone the panel would cover the news.
      if (status.state !== "connected" && !matchMedia(WIDE).matches) showSide(false);
      const wasAwayTooLong = status.state === "closed" && status.reason.code === "resume_failed";
      if (wasAwayTooLong && stay.hasLostQueue && phaseOf(room) === "waiting") rejoin();
    }),
    room.on("chat", (line) => {
      chat.add(line);
      if (!side.hidden) return;
      sideButton.classList.add("unread");
      arena.toast(chatText(line));
    }),
  ];

  result.element.append(rematch, newGame);
  arena.element.append(absences.element, curtain.element, net.element);
  for (const controls of [bar, side, net.element, result.element]) keepKeys(controls, () => arena.focus());
  // After a click, the space bar belongs to the game again and not to the button. A key's click has no count.
  for (const controls of [bar, net.element, result.element]) {
    controls.addEventListener("click", (event) => event.detail > 0 && arena.focus());
  }
  netButton.setAttribute("aria-expanded", "false");
  showSide(matchMedia(WIDE).matches);
  if (isDebugging()) Object.assign(window, { room });

  const element = h("div", { class: "play" }, bar, h("main", { class: "play-main" }, result.element, arena.element), side);
  ignoreDoubleTaps(element);

  return {
    title: `${title} · ${room.code}`,
    element,
    shown() {
      arena.focus();
      roster.update(room);
      chat.scrollToEnd();
      update();
      arena.run(mount, {
        match: room,
        controls: room.seat === null ? null : room,
        ghosts: () => (net.showsGhosts ? room.serverEntities() : null),
      });
    },
    farewell: () => stay.farewell(),
    link: () => stay.link(),
    close() {
      for (const stop of subscriptions) stop();
      arena.stop();
      net.stop();
      absences.stop();
      chat.forget();
      stay.end();
    },
  };
}
