// The games that the page can present. A game's code is fetched only when it is played.

import type { GameTypes, Rules } from "tickwire";
import {
  aeroplaneArt,
  banqiArt,
  checkersArt,
  cubesArt,
  dronesArt,
  fruitArt,
  genericArt,
  goArt,
  gomokuArt,
  riichiArt,
  taiwaneseArt,
  tictactoeArt,
  xiangqiArt,
} from "./art";
import type { Mount } from "./games/stage";
import { capital } from "./words";

/** An option that the lobby offers, where the server lets clients set it. Null leaves it to the game. */
export interface Setting {
  readonly option: string;
  readonly label: string;
  readonly values: readonly (number | string | null)[];
  text(value: number | string): string;
}

export interface Game {
  readonly title: string;
  readonly blurb: string;
  readonly art: () => SVGElement;
  readonly load: () => Promise<{ mount: Mount<GameTypes> }>;
  readonly rules?: Rules;
  readonly settings?: readonly Setting[];
}

/** The game's name is all that ties a view's types to a room's, so no compiler can check the pair. */
function lazy<G extends GameTypes>(load: () => Promise<{ mount: Mount<G> }>): Game["load"] {
  return () =>
    (load as unknown as Game["load"])().catch((cause: unknown) => {
      throw new Error("the game's code did not load; check the connection, and reload the page", { cause });
    });
}

const rules: Rules = { load: () => import("./generated/games.js") };

const duration = (seconds: number) =>
  seconds === 0 ? "None" : seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`;

const clocks: readonly Setting[] = [
  { option: "clock_seconds", label: "Clock", values: [60, 180, 600, 1800, 3600, 0], text: duration },
  { option: "increment_seconds", label: "Increment", values: [0, 2, 5, 10, 30], text: duration },
];

function sides(...names: string[]): Setting {
  return { option: "first_side", label: "Your side", values: [null, 0, 1], text: (side) => names[Number(side)] ?? "" };
}

function players(...values: number[]): Setting {
  return { option: "seats", label: "Players", values, text: String };
}

const LENGTHS: Record<string, string> = {
  hand: "1 hand",
  east: "1 round",
  half: "2 rounds",
  full: "4 rounds",
};

const mahjong: readonly Setting[] = [
  {
    option: "length",
    label: "Length",
    values: Object.keys(LENGTHS),
    text: (key) => LENGTHS[key] ?? String(key),
  },
  { option: "turn_seconds", label: "Turn", values: [10, 30, 60, 0], text: duration },
  { option: "call_seconds", label: "Call", values: [5, 10, 20, 60], text: duration },
];

const GAMES = new Map<string, Game>(
  Object.entries({
    drones: {
      title: "Drones",
      blurb: "A dogfight in a walled arena. Drop in at any time.",
      art: dronesArt,
      load: lazy(() => import("./games/drones/index")),
      rules,
    },
    fruit: {
      title: "Fruit merge",
      blurb: "Drop, merge, and outlast the board next to yours.",
      art: fruitArt,
      load: lazy(() => import("./games/fruit/index")),
      rules,
      settings: [players(1, 2, 3, 4)],
    },
    cubes: {
      title: "Cubes",
      blurb: "Roll through 900 cubes in 3D, blow them away or gather them up.",
      art: cubesArt,
      load: lazy(() => import("./games/cubes/index")),
      rules: { load: () => import("./generated/cubes.js") },
    },
    tictactoe: {
      title: "Tic-tac-toe",
      blurb: "Three in a line. Over in a minute.",
      art: tictactoeArt,
      load: lazy(() => import("./games/tictactoe/index")),
      settings: clocks,
    },
    gomoku: {
      title: "Gomoku",
      blurb: "Five stones in a line, on a board of 15 × 15.",
      art: gomokuArt,
      load: lazy(() => import("./games/gomoku/index")),
      settings: [sides("Black", "White"), ...clocks],
    },
    xiangqi: {
      title: "Xiangqi",
      blurb: "Chinese chess: cannons, a river and two palaces.",
      art: xiangqiArt,
      load: lazy(() => import("./games/xiangqi/index")),
      settings: [sides("Red", "Black"), ...clocks],
    },
    go: {
      title: "Go",
      blurb: "Surround more of the board than your rival does.",
      art: goArt,
      load: lazy(() => import("./games/go/index")),
      settings: [
        { option: "size", label: "Board", values: [9, 13, 19], text: (size) => `${size} × ${size}` },
        { option: "handicap", label: "Handicap", values: [0, 2, 3, 4, 5, 6, 7, 8, 9], text: String },
        { option: "komi", label: "Komi", values: [null, 0, 0.5, 5.5, 6.5, 7, 7.5], text: String },
        sides("Black", "White"),
        ...clocks,
      ],
    },
    banqi: {
      title: "Banqi",
      blurb: "Half a xiangqi board, with every piece face down.",
      art: banqiArt,
      load: lazy(() => import("./games/banqi/index")),
      settings: clocks,
    },
    aeroplane: {
      title: "Aeroplane chess",
      blurb: "Roll a six, take off, and race your planes home.",
      art: aeroplaneArt,
      load: lazy(() => import("./games/aeroplane/index")),
      settings: [
        players(2, 3, 4),
        { option: "planes", label: "Planes", values: [1, 2, 3, 4], text: String },
        {
          option: "launch_roll",
          label: "Launch on",
          values: [6, 5],
          text: (pips) => (pips === 6 ? "6" : `${pips} to 6`),
        },
        ...clocks,
      ],
    },
    "chinese-checkers": {
      title: "Chinese checkers",
      blurb: "Hop ten marbles across the star.",
      art: checkersArt,
      load: lazy(() => import("./games/chinese-checkers/index")),
      settings: [players(2, 3, 4, 6), ...clocks],
    },
    riichi: {
      title: "Riichi mahjong",
      blurb: "Japanese rules: 13 tiles, yaku and dora.",
      art: riichiArt,
      load: lazy(() => import("./games/mahjong/index")),
      settings: [
        { option: "start_points", label: "Points", values: [25_000, 30_000], text: String },
        ...mahjong,
      ],
    },
    taiwanese: {
      title: "Taiwanese mahjong",
      blurb: "Sixteen tiles and flowers, scored in tai.",
      art: taiwaneseArt,
      load: lazy(() => import("./games/mahjong/index")),
      settings: [
        { option: "base", label: "Base", values: [30, 50, 100, 300], text: String },
        { option: "per_tai", label: "Per tai", values: [10, 20, 50, 100], text: String },
        ...mahjong,
      ],
    },
  }),
);

export function describe(name: string): Game {
  return (
    GAMES.get(name) ?? {
      title: capital(name.replace(/[-_]/g, " ")),
      blurb: "One of this server's own games, in a plain view.",
      art: genericArt,
      load: lazy(() => import("./games/generic/index")),
    }
  );
}

/** The catalogue's order, and then the games that it does not know. */
export function byCatalogue(a: { name: string }, b: { name: string }): number {
  const names = [...GAMES.keys()];
  const rank = (name: string) => (GAMES.has(name) ? names.indexOf(name) : names.length);
  return rank(a.name) - rank(b.name);
}
