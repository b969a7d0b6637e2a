// Plays a match file against the page's clock.

import type { Contestant, Events, GameTypes, MatchResult, Player, Replay, SceneOptions } from "./api.js";
import { type Packed, Scenes } from "./entities.js";
import { asError, TickwireError } from "./error.js";
import { Listeners } from "./listeners.js";
import { loadWasm } from "./load.js";
import type { MatchFile } from "./wasm/tickwire.js";

/** The file is copied into wasm's memory, which never shrinks. */
const MAX_BYTES = 256 << 20;
/** How often a replay that nobody draws looks for news for its listeners, in milliseconds. */
const POLL_MS = 30;

interface About {
  readonly game: string;
  readonly config: string;
  readonly tickRate: number;
  readonly firstTick: number;
  readonly lastTick: number;
  readonly torn: boolean;
  readonly result: MatchResult | null;
}

/** Opens a `.twm` file of any game. It rejects with a `TickwireError` that says what is wrong with the file. */
export async function openReplay<G extends GameTypes = GameTypes>(bytes: Uint8Array | ArrayBuffer): Promise<Replay<G>> {
  if (bytes.byteLength > MAX_BYTES) {
    throw new TickwireError({ code: "bad_request", message: `it is larger than ${MAX_BYTES >> 20} MiB` });
  }
  const wasm = await loadWasm();
  try {
    return new Playback<G>(new wasm.MatchFile(ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes)));
  } catch (thrown) {
    throw asError(thrown, "bad_request");
  }
}

class Playback<G extends GameTypes> implements Replay<G> {
  readonly game: string;
  readonly seat = null;
  readonly options: G["options"];
  readonly duration: number;
  readonly torn: boolean;
  players: readonly Player[] = [];
  lineup: readonly Contestant[] = [];
  view: G["view"] | null = null;
  result: MatchResult | null = null;
  position = 0;

  #file: MatchFile | null;
  readonly #about: About;
  readonly #scenes = new Scenes();
  readonly #listeners = new Listeners<G>();
  #rosterVersion = 0;
  #viewVersion = 0;
  #speed = 1;
  #timer: ReturnType<typeof setInterval> | undefined;
  /** When `position` was last moved on. */
  #movedAt = 0;

  constructor(file: MatchFile) {
    this.#file = file;
    this.#about = JSON.parse(file.about()) as About;
    const { game, config, tickRate, firstTick, lastTick, torn } = this.#about;
    this.game = game;
    this.options = (JSON.parse(config) ?? {}) as G["options"];
    this.duration = (lastTick - firstTick) / tickRate;
    this.torn = torn;
    this.#catchUp();
  }

  get tick(): number {
    const { firstTick, lastTick, tickRate } = this.#about;
    // Rounding must not leave the last move unplayed.
    return this.position === this.duration ? lastTick : firstTick + this.position * tickRate;
  }

  get playing(): boolean {
    return this.#timer !== undefined;
  }

  get speed(): number {
    return this.#speed;
  }

  set speed(speed: number) {
    if (!(speed > 0 && Number.isFinite(speed))) throw new RangeError(`a replay's speed is above 0, not ${speed}`);
    this.#advance();
    this.#speed = speed;
  }

  entities(options?: SceneOptions): readonly G["entity"][] {
    this.#advance();
    return this.#file ? this.#scenes.unpack(this.#file.entities(this.tick) as Packed, options) : [];
  }

  on<K extends keyof Events<G>>(type: K, listener: (value: Events<G>[K]) => void): () => void {
    return this.#listeners.on(type, listener);
  }

  play(): void {
    if (this.position === this.duration) this.seek(0);
    if (this.playing || !this.#file) return;
    this.#movedAt = performance.now();
    this.#timer = setInterval(() => this.#advance(), POLL_MS);
  }

  pause(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  seek(seconds: number): void {
    if (Number.isNaN(seconds)) throw new RangeError("a replay cannot seek to NaN");
    this.position = Math.min(Math.max(seconds, 0), this.duration);
    this.#movedAt = performance.now();
    this.#catchUp(true);
  }

  close(): void {
    this.pause();
    this.#file?.free();
    this.#file = null;
  }

  #advance(): void {
    if (!this.playing) return;
    const now = performance.now();
    this.position = Math.min(this.position + ((now - this.#movedAt) / 1000) * this.#speed, this.duration);
    this.#movedAt = now;
    this.#catchUp();
  }

  /** Brings every property to `position`, and only then tells the listeners, who may read any of them. */
  #catchUp(jumped = false): void {
    const file = this.#file;
    if (!file) return;
    const { players, view, result, tick } = this;
    const [rosterVersion, viewVersion] = [file.rosterVersion(tick), file.viewVersion(tick)];
    if (rosterVersion !== this.#rosterVersion) {
      const seated = JSON.parse(file.roster(rosterVersion)) as Omit<Player, "wins" | "rematch">[];
      this.players = seated.map((player) => ({ ...player, wins: 0, rematch: false }));
      this.lineup = JSON.parse(file.lineup(rosterVersion)) as Contestant[];
    }
    if (viewVersion !== this.#viewVersion) this.view = JSON.parse(file.view(viewVersion)) as G["view"];
    [this.#rosterVersion, this.#viewVersion] = [rosterVersion, viewVersion];
    const hasEnded = this.position === this.duration;
    if (hasEnded) this.pause();
    this.result = hasEnded ? this.#about.result : null;

    if (jumped) this.#listeners.emit("start", undefined);
    if (this.players !== players) {
      this.#listeners.emit("roster", this.players);
      this.#listeners.emit("lineup", this.lineup);
    }
    if (this.view !== view && this.view !== null) this.#listeners.emit("view", this.view);
    if (this.result && (jumped || !result)) this.#listeners.emit("result", this.result);
  }
}
