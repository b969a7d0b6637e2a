// The package's public types.

/** A seat's number in its room, from 0. */
export type Seat = number;

/** What every entity has, beside its kind's own fields. */
export interface EntityBase {
  readonly id: number;
  readonly kind: string;
  /** The owner, if it has one. */
  readonly seat?: Seat;
}

/** An entity as a room draws it. */
export type Drawn<E extends EntityBase> = E & {
  /** True on those that are drawn at the room's `ownTick`, and absent on the others. */
  readonly predicted?: boolean;
};

/** The types of one game. `tickwire types` writes them, as `Types`. */
export interface GameTypes {
  entity: EntityBase;
  input: object;
  options: object;
  command: unknown;
  event: unknown;
  view: unknown;
}

/** A cause for programs, and a sentence for people. */
export interface Reason {
  readonly code: string;
  readonly message: string;
}

export type Transport = "webtransport" | "websocket";
export type SyncMode = "snapshots" | "inputs";

/**
 * How well a computer player plays: `easy`, `medium` or `hard`, and then any values to change, as in
 * `hard,depth=8,near_best=0.1,least_ms=0`.
 */
export type Skill = string;

/** A game that a server runs. */
export interface GameInfo {
  readonly name: string;
  readonly rulesVersion: number;
  readonly turnBased: boolean;
  readonly seats: number;
  /** How many players a quick match waits for, with the default options. */
  readonly playersToStart: number;
  /** The longest that a seat is held for a player who is away. */
  readonly seatHeldSeconds: number;
  /** The options that a client may set, with their defaults. */
  readonly options: Readonly<Record<string, unknown>>;
}

/** One room of the public list. */
export interface Listing {
  readonly room: string;
  readonly players: number;
  readonly seats: number;
  readonly spectators: number;
  /** Whether a newcomer would get a seat. */
  readonly open: boolean;
  /** The room's whole config; null in a game that has none. */
  readonly options: Readonly<Record<string, unknown>> | null;
}

export interface Player {
  readonly seat: Seat;
  readonly name: string;
  /** False while the seat is held for a player who is away. */
  readonly connected: boolean;
  readonly computer: boolean;
  /** Matches won in this room. */
  readonly wins: number;
  /** Whether the player has asked for a rematch. */
  readonly rematch: boolean;
}

/** Who played a seat. They may have left since, and the seat may be someone else's. */
export interface Contestant {
  readonly seat: Seat;
  readonly name: string;
  readonly computer: boolean;
  /** Whether it was this very client. */
  readonly you: boolean;
}

export interface SceneOptions {
  /**
   * Writes into the array and the objects of the last call but one, and so makes no garbage. The last frame's can still
   * be compared with this one's. Do not change them, and copy what you keep for longer.
   */
  readonly reuse?: boolean;
}

export interface MatchResult {
  /** Nobody in a draw or a solo game. */
  readonly winners: readonly Seat[];
  readonly reason: string;
}

/** One of the game's own events. A predicted one comes again under the same id, confirmed or cancelled. */
export interface GameEvent<E> {
  readonly id: number;
  readonly tick: number;
  readonly event: E;
  readonly status: "predicted" | "confirmed" | "cancelled";
  /** Whether this is the first word of it: the moment to play its sound. */
  readonly isNew: boolean;
}

export type Status =
  | { readonly state: "connected" }
  | { readonly state: "reconnecting" | "closed"; readonly reason: Reason };

/** What `on` can listen for, and what each listener is given. */
export interface Events<G extends GameTypes> {
  /**
   * The client is in a room again after a reconnect. A quick match that had not begun may be in another by then,
   * with a new `code`, `seat` and `resumeToken`, and with `options` null until its match begins.
   */
  joined: undefined;
  /** A match began or was entered, or a replay jumped: forget what was drawn before. */
  start: undefined;
  roster: readonly Player[];
  view: G["view"];
  event: GameEvent<G["event"]>;
  /** It comes before `result`. Someone who takes a seat only after the end gets no `result`. */
  lineup: readonly Contestant[];
  result: MatchResult;
  chat: { readonly seat: Seat | null; readonly name: string; readonly text: string };
  status: Status;
  /** The client's state differed from the server's at this tick, and a fresh one is on its way. */
  desync: number;
  /** The page was away or asleep for so long that some events or chat are lost. */
  missed: undefined;
}

/** A match to draw: a live room, or a replay. */
export interface Match<G extends GameTypes = GameTypes> {
  readonly game: string;
  /** Null for a spectator and in a replay. */
  readonly seat: Seat | null;
  /** Who sits in the room now. */
  readonly players: readonly Player[];
  /**
   * The last holder of each seat: name winners by this. A room has it once its match has ended, and null before. A
   * replay always has it, up to its position.
   */
  readonly lineup: readonly Contestant[] | null;
  /** The match's whole config; null until it begins. */
  readonly options: G["options"] | null;
  /** In a turn-based game, all that this seat may know. */
  readonly view: G["view"] | null;
  readonly result: MatchResult | null;
  /** The tick that is on screen, with its fraction. In a turn-based game, the room's clock in milliseconds. */
  readonly tick: number;
  /** What to draw now: own entities predicted, the others interpolated. Call it once per frame. */
  entities(options?: SceneOptions): readonly G["entity"][];
  /** Returns the function that stops listening. */
  on<K extends keyof Events<G>>(type: K, listener: (value: Events<G>[K]) => void): () => void;
}

/** Counters since the join, and current estimates. */
export interface Stats {
  readonly rttMs: number;
  /** The recent share of the server's datagrams that did not arrive. */
  readonly loss: number;
  readonly interpolationDelayMs: number;
  /** Payload, without the transport's own headers. */
  readonly bytesDown: number;
  readonly bytesUp: number;
  readonly updates: number;
  /** Snapshots that moved a predicted entity noticeably, and how far the last one did. */
  readonly corrections: number;
  readonly lastCorrection: number;
  readonly rollbacks: number;
  readonly checksums: number;
  readonly desyncs: number;
  readonly reconnects: number;
  /** Time spent in netcode and simulation. */
  readonly busyMs: number;
}

/** A seat, or a spectator's place, in a live room. Requests reject with a `TickwireError`. */
export interface Room<G extends GameTypes = GameTypes> extends Match<G> {
  readonly code: string;
  readonly status: Status;
  readonly transport: Transport;
  /** Why WebTransport is not in use, in words for the player. */
  readonly fallbackReason: string | null;
  /** Null in a turn-based game, and until the match begins. */
  readonly sync: SyncMode | null;
  /** The secret that takes this seat back after a reload. It can change at each `joined`. */
  readonly resumeToken: string;
  /** The tick at which the last `entities()` drew the predicted ones, with its fraction. The others are at `tick`. */
  readonly ownTick: number;
  /** What to draw now: own entities and those near them predicted, the others interpolated. Call it once per frame. */
  entities(options?: SceneOptions): readonly Drawn<G["entity"]>[];
  /** Sets what the seat holds from now on. Fields that are left out take their default. */
  setInput(input: Partial<G["input"]>): void;
  command(command: G["command"]): Promise<void>;
  chat(text: string): Promise<void>;
  rematch(): Promise<void>;
  /** Seats computer players in all the empty seats. In a real-time game, each is the game's bot. */
  addComputers(skill: Skill): Promise<void>;
  /** The server's newest state, without prediction or interpolation. */
  serverEntities(): readonly G["entity"][];
  stats(): Stats;
  /** Makes the link worse: adds to the round trip, and loses a share of the datagrams each way. */
  simulate(link: { readonly rttMs: number; readonly loss: number }): void;
  /** Gives up the seat. */
  leave(): void;
}

/** A game's own Rust code, built to wasm. */
export interface Rules {
  /** The generated module: `() => import("./my_game.js")`. */
  readonly load: () => Promise<unknown>;
}

export interface JoinOptions<G extends GameTypes = GameTypes> {
  readonly game: string;
  readonly name: string;
  /** Without a room the player is matched with others. */
  readonly room?: string;
  readonly spectate?: boolean;
  /** For a new room: whether to keep it out of the list, its sync mode and its options. */
  readonly private?: boolean;
  readonly sync?: SyncMode;
  readonly options?: Partial<G["options"]>;
  /** Seats computer players in all the empty seats. Without a `room`, the join opens a new one. */
  readonly computer?: Skill;
  /** A `resumeToken`, or the token of a reserved seat. For a quick match, give its `options` again and no `room`. */
  readonly resume?: string;
  /** For the game's own prediction and for rollback. */
  readonly rules?: Rules;
  /**
   * Without `rules`: moves one of the seat's own predicted entities on by a tick of `dt` seconds, in place. It is
   * called again for past ticks after each snapshot, so it must keep no state. Texts and lists cannot change.
   */
  readonly predict?: (entity: Mutable<G["entity"]>, input: G["input"], dt: number) => void;
}

export type Mutable<T> = { -readonly [K in keyof T]: T[K] };

export interface ConnectOptions {
  /** A JWT, where the server asks for one. */
  readonly token?: string;
  /** By default WebTransport, and WebSocket where that fails. */
  readonly transport?: Transport;
}

/** A server, as `connect(url?, options?)` gives it. No wasm is loaded before the first join. */
export interface Server {
  readonly games: readonly GameInfo[];
  readonly needsToken: boolean;
  rooms(game: string): Promise<readonly Listing[]>;
  /** Resolves once the client is in the room, which can be before the match begins. */
  join<G extends GameTypes = GameTypes>(options: JoinOptions<G>): Promise<Room<G>>;
}

/** A match file, as `openReplay(bytes)` gives it. It starts paused, at its beginning. */
export interface Replay<G extends GameTypes = GameTypes> extends Match<G> {
  /** In seconds. */
  readonly duration: number;
  readonly position: number;
  readonly playing: boolean;
  /** Whether the file ends before its match did. */
  readonly torn: boolean;
  /** 1 is real time. */
  speed: number;
  play(): void;
  pause(): void;
  seek(seconds: number): void;
  /** Frees its memory. */
  close(): void;
}
