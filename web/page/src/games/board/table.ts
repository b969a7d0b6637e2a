// The view of any game of the turn engine: the board, with the seats, the moves and the actions around it.

import "./board.css";
import "./surface.css";

import { button, fill, h, setText } from "../../dom";
import { iconButton } from "../../icons";
import { ownSeat } from "../../play/lineup";
import { downloadRecord } from "../../records/download";
import { RECORDED } from "../../records/module";
import { capital, explain } from "../../words";
import type { Mount } from "../stage";
import { Actions } from "./actions";
import { listMoves, MoveList } from "./moves";
import { hasChineseFont, toggleScript } from "./script";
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

/** An offer also lapses when the game ends or a player leaves. */
function wasDeclined(before: TurnView, now: TurnView): boolean {
  const hasLapsed = !!now.result || now.waiting_for > 0 || now.out.length !== before.out.length;
  return !!before.offer && before.offer.by === now.seat && !now.offer && !hasLapsed;
}

export function boardView<V extends TurnView>(game: BoardGame<V>): Mount<TurnTypes<V>> {
  return (stage) => {
    const { match, controls, review } = stage;
    const report = (error: unknown) => stage.toast(explain(error));
    const send = (command: string) => void controls?.command(command).catch(report);
    const seats = new Seats(game);
    const actions = new Actions(send);
    const moves = new MoveList(review?.seek);
    const frame = h("div", { class: "board-area" });
    const turn = h("p", { role: "status", "data-testid": "turn" });
    const confirm = button("", () => board?.surface.confirm(), "primary");
    const offBoard = h("div", { class: "board-buttons" });
    const status = h("div", { class: "board-status" }, turn, offBoard, confirm);
    const panel = h("div", { class: "board-panel", "data-testid": "panel" });
    const element = h(
      "div",
      { class: "board" },
      seats.element,
      frame,
      status,
      panel,
      h("div", { class: "board-history" }, moves.element, tools()),
      controls && actions.element,
    );
    let board: { surface: Surface<V>; near: string | null } | null = null;
    let shown: V | null = null;
    /** How often the viewer has turned the board on to the next side. */
    let turns = 0;

    function tools(): HTMLElement {
      const format = RECORDED.get(match.game)?.format;
      const save = () => void downloadRecord(match, (seat) => seats.name(seat)).catch(report);
      const redraw = (change: () => unknown) => () => {
        change();
        board = null;
        show();
      };
      return h(
        "div",
        { class: "board-tools" },
        !!format && !review && iconButton("download", `Download ${format}`, save),
        !!game.turnsRound &&
          iconButton(
            "turn",
            "Turn the board",
            redraw(() => turns++),
          ),
        !!game.hasCharacters &&
          hasChineseFont() &&
          iconButton("letter", "Characters or letters", redraw(toggleScript)),
      );
    }

    function aim(point: string | null): void {
      confirm.hidden = point === null;
      confirm.textContent = `Play ${point ?? ""}`;
    }

    function turnText(view: V): string {
      if (review) return `Move ${view.ply} of ${review.end.ply}`;
      if (view.turn === null) return view.result ? "The game is over" : "Not started";
      const who = view.turn === match.seat ? "Your move" : `${seats.name(view.turn)} to move`;
      const hint = game.hint?.(view);
      return hint ? `${who}: ${hint}` : who;
    }

    function showBoard(view: V): void {
      const near = view.sides[((ownSeat(match) ?? 0) + turns) % view.sides.length] ?? null;
      if (!board || (game.turnsRound && board.near !== near)) {
        board = { surface: new Surface(game, game.layout(view, near), { move: send, aim }), near };
        element.style.setProperty("--aspect", String(board.surface.aspect));
        fill(frame, board.surface.element);
      }
      board.surface.show(view);
    }

    /** A button outlives a view that still has its move, so that it keeps the focus and a click is not lost. */
    function showButtons(view: V): void {
      const label = (move: string) =>
        game.label?.(move, view) ?? (game.path(move, view).length === 0 ? capital(move) : null);
      const old = new Map([...offBoard.children].map((child) => [child.textContent, child]));
      const buttons = view.legal.flatMap((move) => {
        const text = label(move);
        return text === null ? [] : [old.get(text) ?? button(text, () => send(move), "accent")];
      });
      if (buttons.length === old.size && buttons.every((one) => one.isConnected)) return;
      // The keyboard's place is kept between turns, when there is no button to hold it.
      if (offBoard.contains(document.activeElement)) status.focus({ preventScroll: true });
      fill(offBoard, ...buttons);
      if (document.activeElement === status) offBoard.querySelector("button")?.focus({ preventScroll: true });
    }

    function show(): void {
      const { view } = match;
      if (!view) return;
      showBoard(view);
      seats.show(view, match);
      seats.countDown(match.tick);
      actions.show(view, (seat) => seats.name(seat), game.mayClaimDraw?.(view) ?? false);
      setText(turn, turnText(view));
      status.classList.toggle("mine", view.legal.length > 0);
      showButtons(view);
      fill(panel, ...(game.panel?.(view, shown?.ply === view.ply - 1) ?? []));
      const listed = review?.end ?? view;
      moves.show(listMoves(listed, game.notation?.(listed) ?? listed.moves), view.ply);
      if (view.ply !== shown?.ply) {
        const audio = shown && stage.audio();
        if (audio) knock(audio);
        const undone = controls && shown ? shown.ply - view.ply : 0;
        if (undone > 1) stage.toast(`${undone} moves were taken back.`);
      } else if (wasDeclined(shown, view)) {
        stage.toast("Your offer was declined.");
      }
      shown = view;
    }

    status.tabIndex = -1;
    aim(null);
    stage.root.append(element);
    const subscriptions = [match.on("view", show), match.on("roster", show), match.on("lineup", show)];
    show();
    return {
      frame: () => seats.countDown(match.tick),
      destroy() {
        moves.stop();
        for (const stop of subscriptions) stop();
      },
    };
  };
}
