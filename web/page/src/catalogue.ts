// The games that the page can present. A game's code is fetched only when it is played.

import type { GameTypes, Rules } from "tickwire";
import { dronesArt, fruitArt, genericArt, gomokuArt, tictactoeArt } from "./art";
import type { Mount } from "./games/stage";
import { capital } from "./words";

/** A numeric option that the lobby offers, where the server lets clients set it. */
export interface Setting {
  readonly option: string;
  readonly label: string;
  readonly values: readonly number[];
  readonly text: (value: number) => string;
}

export interface Game {
  readonly title: string;
  readonly blurb: string;
  readonly art: () => SVGElement;
  readonly load: () => Promise<{ mount: Mount<GameTypes> }>;
  readonly rules?: Rules;
  readonly setting?: Setting;
}

/** The game's name is all that ties a view's types to a room's, so no compiler can check the pair. */
function lazy<G extends GameTypes>(load: () => Promise<{ mount: Mount<G> }>): Game["load"] {
  return () =>
    (load as unknown as Game["load"])().catch((cause: unknown) => {
      throw new Error("the game's code did not load; check the connection, and reload the page", { cause });
    });
}

const rules: Rules = { load: () => import("./generated/games.js") };

const clock: Setting = {
  option: "clock_seconds",
  label: "Clock",
  values: [60, 180, 600, 1800, 0],
  text: (seconds) => (seconds === 0 ? "None" : seconds % 60 === 0 ? `${seconds / 60} min` : `${seconds} s`),
};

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
      setting: { option: "seats", label: "Players", values: [1, 2, 3, 4], text: String },
    },
    tictactoe: {
      title: "Tic-tac-toe",
      blurb: "Three in a line. Over in a minute.",
      art: tictactoeArt,
      load: lazy(() => import("./games/tictactoe/index")),
      setting: clock,
    },
    gomoku: {
      title: "Gomoku",
      blurb: "Five stones in a line, on a board of 15 × 15.",
      art: gomokuArt,
      load: lazy(() => import("./games/gomoku/index")),
      setting: clock,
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
