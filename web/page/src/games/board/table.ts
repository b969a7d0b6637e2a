// The view of any game of the turn engine: the board, with the seats, the moves and the actions around it.

import "./board.css";

import { button, fill, h, setText } from "../../dom";
import { capital, explain } from "../../words";
import type { Mount } from "../stage";
import { Actions } from "./actions";
import { Seats } from "./seats";
import { Surface } from "./surface";
import type { BoardGame, TurnTypes, TurnView } from "./types";

function knock(audio: AudioContext): void {
  const [tone, gain, now] = [audio.createOscillator(), audio.createGain(), audio.currentTime];
  tone.type = "triangle";
  tone.frequency.setValueAtTime(620, now);
  tone.frequency.exponentialRampToValueAtTime(180, now + 0.07);
  gain.gain.setValueAtTime(0.25, now);
  gain.gain.exponentialRampToValueAtTime(0.001, now + 0.1);
  tone.connect(gain).connect(audio.destination);
  tone.start();
  tone.stop(now + 0.1);
}

export function boardView<V extends TurnView>(game: BoardGame<V>): Mount<TurnTypes<V>> {
  return (stage) => {
    const { match, controls } = stage;
    const send = (command: string) =>
      void controls?.command(command).catch((error: unknown) => stage.toast(explain(error)));
    const seats = new Seats((side) => game.draw(game.emblem(side)));
    const actions = new Actions(send);
    const frame = h("div", { class: "board-area" });
    const turn = h("p", { class: "clip", role: "status", "data-testid": "turn" });
    const confirm = button("", () => board?.surface.confirm(), "primary");
    const offBoard = h("div", { class: "board-buttons" });
    const status = h("div", { class: "board-status" }, turn, offBoard, confirm);
    const moves = h("ol", { class: "board-moves", "aria-label": "Moves", tabindex: 0 });
    let board: { surface: Surface<V>; side: string | null } | null = null;
    let shown: V | null = null;

    function aim(point: string | null): void {
      confirm.hidden = point === null;
      confirm.textContent = `Play ${point ?? ""}`;
    }

    function turnText(view: V): string {
      if (view.turn === null) return view.result ? "The game is over" : "Not started";
      return view.turn === match.seat ? "Your move" : `${seats.name(view.turn)} to move`;
    }

    function show(): void {
      const { view } = match;
      if (!view) return;
      const side = match.seat === null ? null : (view.sides[match.seat] ?? null);
      if (!board || board.side !== side) {
        board = { surface: new Surface(game, game.layout(view, side), side, { move: send, aim }), side };
        fill(frame, board.surface.element);
      }
      board.surface.show(view);
      seats.show(view, match);
      seats.countDown(match.tick);
      actions.show(view, (seat) => seats.name(seat));
      setText(turn, turnText(view));
      status.classList.toggle("mine", view.legal.length > 0);
      fill(
        offBoard,
        ...view.legal
          .filter((move) => game.path(move).length === 0)
          .map((move) => button(capital(move), () => send(move), "accent")),
      );
      if (view.ply !== shown?.ply) {
        fill(moves, ...view.moves.map((move) => h("li", {}, move)));
        moves.scrollTop = moves.scrollHeight;
        const audio = shown && stage.audio();
        if (audio) knock(audio);
      } else if (shown.offer && shown.offer.by === match.seat && !view.offer && !view.result) {
        stage.toast("Your offer was declined.");
      }
      shown = view;
    }

    aim(null);
    stage.root.append(
      h("div", { class: "board" }, seats.element, frame, status, moves, controls && actions.element),
    );
    const subscriptions = [match.on("view", show), match.on("roster", show)];
    show();
    return {
      frame: () => seats.countDown(match.tick),
      destroy() {
        for (const stop of subscriptions) stop();
      },
    };
  };
}
