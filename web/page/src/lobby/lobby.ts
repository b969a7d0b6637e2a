// The first screen: pick a game, and a way into one of its rooms.

import "./lobby.css";

import type { GameInfo, Server } from "tickwire";
import { ownLink, type Place, type Ticket } from "../address";
import { byCatalogue, describe } from "../catalogue";
import { button, field, fill, h } from "../dom";
import { icon, wordmark } from "../icons";
import { optionTags, showOptions, unusualOptions } from "../options";
import type { Navigation, Screen } from "../screen";
import { count } from "../words";
import { form, JoinForm, newPrivateRoom } from "./form";
import { HeldSeats } from "./held";
import { RoomList } from "./rooms";
import { SkillPicker } from "./skill";

function gameCard(info: GameInfo, checked: boolean, onchange: () => void): HTMLElement {
  const game = describe(info.name);
  const seats = game.settings?.find(({ option }) => option === "seats" && option in info.options);
  const most = Math.max(info.seats, ...(seats?.values.map(Number) ?? []));
  const crowd = most > 4 || seats ? `Up to ${most}` : count(most, "player");
  return h(
    "label",
    { class: "card game" },
    h("input", { type: "radio", name: "game", class: "unseen", "aria-label": game.title, checked, onchange }),
    game.art(),
    h(
      "span",
      { class: "game-text" },
      h("strong", {}, game.title),
      h("span", { class: "dim game-blurb" }, game.blurb),
      h("span", { class: "caption" }, `${info.turnBased ? "Turns" : "Real time"} · ${crowd}`),
    ),
  );
}

/** Those of the game's settings that this server lets clients choose. */
function settingFields(
  info: GameInfo,
  options: object | undefined,
  choose: (options: object) => void,
): HTMLElement[] {
  const { settings = [] } = describe(info.name);
  return settings
    .filter(({ option }) => option in info.options)
    .map(({ option, label, values, text }) => {
      const given = { ...info.options, ...options }[option];
      const current = given === null || typeof given === "string" ? given : Number(given);
      const offered = [...new Set([...values, current])];
      const choices = offered.map((value) =>
        h(
          "option",
          { value: value ?? "", selected: value === current },
          value === null ? "Usual" : text(value),
        ),
      );
      const select = h("select", { class: "input" }, ...choices);
      select.addEventListener("change", () => choose({ [option]: offered[select.selectedIndex] }));
      return field(label, select);
    });
}

/** A link can carry options for which the lobby has no field. */
function fieldlessOptions(info: GameInfo, options: object | undefined): string[] {
  const hasField = (option: string) => describe(info.name).settings?.some((one) => one.option === option);
  const rest = Object.entries(options ?? {}).filter(([option]) => !hasField(option));
  return unusualOptions(info, Object.fromEntries(rest));
}

export function lobbyScreen(
  server: Server,
  place: Place,
  notice: string | null,
  navigation: Navigation,
): Screen {
  const games = [...server.games].sort(byCatalogue);
  const first = games.find(({ name }) => name === place.game) ?? games[0];
  const { sync, options } = place;
  let wish: Omit<Ticket, "name"> = {
    game: first?.name ?? "",
    ...(sync && { sync }),
    ...(options && { options }),
    ...(place.private && { private: true }),
  };

  const entry = new JoinForm(place.name, notice, navigation);
  const rooms = new RoomList(server, (room, spectate) => entry.join({ game: wish.game, room, spectate }));
  const held = new HeldSeats((seat) => entry.submit(seat));
  const heading = h("h2", { class: "caption" });
  const fields = h("div", { class: "settings" });
  const extras = optionTags([]);
  const skill = new SkillPicker(place.computer);
  const solo = form(
    "stack lobby-way",
    () => entry.join({ ...wish, computer: skill.take() }),
    h(
      "div",
      { class: "lobby-fields" },
      skill.levelField,
      h("button", { class: "button accent" }, "Play the computer"),
    ),
    skill.tuning,
  );
  const code = h("input", {
    class: "input code",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    enterkeyhint: "go",
  });

  function present(info: GameInfo): void {
    const settings = settingFields(
      info,
      wish.options,
      (chosen) => (wish = { ...wish, options: { ...wish.options, ...chosen } }),
    );
    fill(fields, ...settings);
    showOptions(extras, fieldlessOptions(info, wish.options));
    solo.hidden = !info.turnBased;
    heading.textContent = `Play ${describe(info.name).title}`;
    rooms.watch(info);
  }

  function pick(info: GameInfo): void {
    wish = { game: info.name, ...(wish.private && { private: true }) };
    history.replaceState(null, "", ownLink(wish));
    entry.notice.textContent = "";
    present(info);
  }

  function joinByCode(): void {
    const room = code.value.trim();
    if (room) entry.join({ ...wish, room });
    else entry.refuse("Type a room's code. A code that is not in use opens a new room.", code);
  }

  function watchByCode(): void {
    const room = code.value.trim();
    if (room) entry.join({ game: wish.game, room, spectate: true });
    else entry.refuse("Type the code of the room to watch.", code);
  }

  const element = h(
    "main",
    { class: "lobby" },
    h(
      "header",
      {},
      wordmark(),
      h(
        "button",
        { class: "button bare", onclick: () => navigation.go({ replay: true }) },
        icon("file"),
        "Open a record or replay",
      ),
    ),
    held.element,
    h("h1", {}, "Pick a game. ", h("span", { class: "dim" }, "Bring a friend.")),
    h(
      "div",
      { class: "games", role: "radiogroup", "aria-label": "Game" },
      ...games.map((info) => gameCard(info, info === first, () => pick(info))),
    ),
    h(
      "div",
      { class: "lobby-ways" },
      h(
        "section",
        { class: "card card-body" },
        heading,
        form(
          "stack",
          () => entry.join(wish),
          entry.nameField,
          fields,
          extras,
          h(
            "div",
            { class: "pair" },
            h("button", { class: "button primary large" }, "Quick match"),
            button("New private room", () => entry.join({ ...wish, ...newPrivateRoom() }), "large"),
          ),
        ),
        solo,
        form(
          "lobby-fields lobby-way",
          joinByCode,
          field("Room code", code),
          h("button", { class: "button" }, "Join room"),
          button("Watch room", watchByCode, "bare"),
        ),
        server.needsToken &&
          h("p", { class: "dim" }, "This server admits only those who came by a link with a token."),
        entry.notice,
        entry.progress,
      ),
      rooms.element,
    ),
  );
  if (first) present(first);
  return {
    title: "Lobby",
    element,
    shown: () => entry.focus(),
    open: (file) => navigation.replay(file),
    close() {
      rooms.stop();
      held.stop();
    },
  };
}
