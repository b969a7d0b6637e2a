// Fruit merge's view, for a player, a spectator or a replay.

import "./fruit.css";
import type { Seat } from "tickwire";
import { h } from "../../dom";
import { ownSeat } from "../../play/lineup";
import { play } from "../realtime/synth";
import type { Mount } from "../stage";
import { Dropper } from "./dropper";
import { ladder } from "./icons";
import { LARGE_HEADER, layOut, type Size, SMALL_HEADER } from "./layout";
import type { Entity, Fruit } from "./schema";
import { DROP, LOST } from "./sounds";
import { Station } from "./station";
import type { FruitMerge } from "./types";

function fruitsOf(entities: readonly Entity[], seat: Seat): Fruit[] {
  return entities.filter((entity): entity is Fruit => entity.kind === "fruit" && entity.seat === seat);
}

function hint(seats: number): HTMLElement {
  return h(
    "p",
    { class: "fruit-hint" },
    h("span", { class: "fruit-for-mouse" }, "Click to drop, or aim with ← → and press Space. "),
    h("span", { class: "fruit-for-touch" }, "Drag to aim, lift to drop. "),
    "Pairs merge. Stay under the line.",
    seats > 1 && " A fruit held for 5 s drops by itself.",
  );
}

export const mount: Mount<FruitMerge> = (stage) => {
  const { match } = stage;
  const { options } = match;
  if (!options) throw new Error("the fruit view needs a match that has begun");
  // A replay's options are whatever its file says.
  if (!(options.seats >= 1 && options.seats <= 4)) throw new Error(`fruit has 1 to 4 seats, not ${options.seats}`);
  const ended = new AbortController();
  const stations = Array.from({ length: options.seats }, (_, seat) => new Station(stage, seat));
  const playedSeat = ownSeat(match);
  const own = playedSeat === null ? undefined : stations[playedSeat];
  const others = stations.filter((station) => station !== own).map((station) => station.element);
  const dropper = own && stage.controls && new Dropper(stage, options, own.jar.surface.canvas, ended.signal);

  const table = h("div", { class: "fruit-table" });
  if (own) table.append(own.element);
  if (others.length > 0) table.append(h("div", { class: "fruit-others" }, ...others));
  const element = h("div", { class: "fruit" }, table, h("footer", {}, ladder(), dropper ? hint(options.seats) : ""));
  stage.root.append(element);

  const arrange = (area: Size) => {
    const aspect = options.width / options.height;
    const { large, small, columns } = layOut(area, aspect, others.length, own !== undefined);
    table.style.setProperty("--columns", `${columns}`);
    for (const station of stations) {
      const [width, header] = station === own ? [large, LARGE_HEADER] : [small, SMALL_HEADER];
      station.element.style.cssText = `--width: ${width}px; --height: ${width / aspect}px; --header: ${header}px`;
    }
  };
  const observer = new ResizeObserver(([entry]) => entry && arrange(entry.contentRect));
  observer.observe(table);

  const stopListening = match.on("event", ({ event, isNew }) => {
    if (!isNew) return;
    if ("merge" in event) stations[event.merge.seat]?.announce(event.merge);
    else if ("lost" in event) play(stage.audio(), LOST, event.lost.seat === match.seat ? 1 : 0.3);
    else if (event.drop.seat === match.seat) {
      play(stage.audio(), DROP);
      dropper?.noteDrop();
    }
  });

  return {
    frame(now) {
      const [entities, ghosts] = [match.entities(), stage.ghosts() ?? []];
      const boards = entities.filter((entity) => entity.kind === "board");
      for (const [seat, station] of stations.entries()) {
        const board = boards.find((board) => board.seat === seat);
        const contents = board && {
          board,
          fruits: new Map(fruitsOf(entities, seat).map((fruit) => [fruit.id, fruit])),
          hand: dropper && station === own ? dropper.hand(board, now) : null,
          ghosts: fruitsOf(ghosts, seat),
        };
        station.draw(contents ?? null, now);
      }
    },
    destroy() {
      ended.abort();
      stopListening();
      observer.disconnect();
      for (const station of stations) station.jar.surface.destroy();
      element.remove();
    },
  };
};
