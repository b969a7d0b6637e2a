// What a page may and may not do with generated types. `tsc` is the test; nothing here runs.

import type { Room } from "tickwire";

import type { Types } from "./specimen.ts";

export function commands(room: Room<Types>): void {
  void room.command("end_turn");
  void room.command({ play: { suit: "Hearts" } });
  void room.command({ play: { suit: "Hearts", target: 1, face_down: true } });
  // @ts-expect-error There is no such command.
  void room.command("EndTurn");
  // @ts-expect-error A bid has an amount.
  void room.command("bid");
  // @ts-expect-error The amount is a number.
  void room.command({ bid: "3" });
  // @ts-expect-error A move has two numbers.
  void room.command({ move: [1] });
  // @ts-expect-error The suit has no default.
  void room.command({ play: { target: 1 } });
  // @ts-expect-error There is no such suit.
  void room.command({ play: { suit: "Clubs" } });
  // @ts-expect-error A skipped field is not read.
  void room.command({ play: { suit: "Hearts", _cost: 1 } });
}

export function events(room: Room<Types>, show: (value: number | string | null) => void): void {
  room.on("event", ({ event }) => {
    if (event === "shuffled") return;
    if ("dealt" in event) {
      show(event.dealt.toSeat);
      show(event.dealt.trump);
      show(event.dealt.cards[0][1]);
      // @ts-expect-error The field is renamed.
      show(event.dealt.to_seat);
    }
    if ("scored" in event) {
      show(event.scored.stake ?? 100);
      // @ts-expect-error The usual stake is left out.
      show(event.scored.stake);
    }
    // @ts-expect-error It is read as a number and written as a string, so it is unknown.
    if ("lopsided" in event) show(event.lopsided.id);
    // @ts-expect-error An untagged enum is unknown.
    if ("said" in event) show(event.said);
    // @ts-expect-error Not every event is a deal.
    show(event.dealt.toSeat);
  });
}

export function views(room: Room<Types>, show: (value: number | null) => void): void {
  room.on("view", (view) => {
    show(view.last);
    // @ts-expect-error There is no such field.
    show(view.first);
  });
}

export function typesOfThePagesOwn(room: Room<Types<{ say: string }, { heard: string }, { turn: number }>>): void {
  room.on("event", ({ event }) => void room.command({ say: `${event.heard} ${room.view?.turn}` }));
}

export function asAnyGamesRoom(room: Room<Types>): Room {
  return room;
}
