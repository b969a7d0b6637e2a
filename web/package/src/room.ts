// A live room: the wasm client's state as properties, its events as listeners, its requests as promises.

import type * as api from "./api.js";
import { type Packed, repack, Scenes, unpack } from "./entities.js";
import { asError, throwLater, TickwireError } from "./error.js";
import { Listeners } from "./listeners.js";
import type { Bindings } from "./load.js";

type Session = InstanceType<Bindings["Session"]>;

/** What `web/src/events.rs` writes. */
type Report =
  | { type: "joined"; room: string; seat: api.Seat | null; resume: string }
  | { type: "start"; match: number; sync: api.SyncMode | null; config: string; tick: number; tickRate: number }
  | { type: "roster"; players: api.Player[] }
  | ({ type: "event"; json: string } & Omit<api.GameEvent<never>, "event">)
  | { type: "view"; json: string }
  | { type: "chat"; seat: api.Seat | null; name: string; text: string }
  | { type: "answer"; request: number; refusal: api.Reason | null }
  | { type: "lineup"; lineup: api.Contestant[] }
  | { type: "result"; result: api.MatchResult }
  | { type: "desync"; tick: number }
  | { type: "missed" }
  | { type: "reconnecting"; reason: api.Reason }
  | { type: "closed"; reason: api.Reason; otherGame: string | null };

interface Waiter {
  resolve(): void;
  reject(error: TickwireError): void;
}

export class LiveRoom<G extends api.GameTypes> implements api.Room<G> {
  readonly game: string;
  code = "";
  seat: api.Seat | null = null;
  resumeToken = "";
  players: readonly api.Player[] = [];
  lineup: readonly api.Contestant[] | null = null;
  options: G["options"] | null = null;
  view: G["view"] | null = null;
  result: api.MatchResult | null = null;
  sync: api.SyncMode | null = null;
  status: api.Status = { state: "connected" };
  transport: api.Transport = "webtransport";
  fallbackReason: string | null = null;

  readonly #listeners = new Listeners<G>();
  readonly #scenes = new Scenes();
  readonly #requests = new Map<number, Waiter>();
  /** Null once the room is closed. */
  #session: Session | null;
  #joining: Waiter | null;
  #start: { match: number; tick: number; tickRate: number; at: number } | null = null;
  /** An input that was set before the match began. */
  #earlyInput: Partial<G["input"]> | null = null;
  #tick = 0;
  #ownTick = 0;
  /** These outlive the session, so that a closed room can still be drawn. */
  #entities: readonly G["entity"][] = [];
  #stats: api.Stats;
  #unpackingMs = 0;
  #isPaused = false;
  #isPredicting = false;

  static join<G extends api.GameTypes>(
    wasm: Bindings,
    url: string,
    options: api.JoinOptions<G> & api.ConnectOptions,
  ): Promise<api.Room<G>> {
    return new Promise((resolve, reject) => {
      const room: LiveRoom<G> = new LiveRoom(wasm, url, options, { resolve: () => resolve(room), reject });
    });
  }

  private constructor(wasm: Bindings, url: string, options: api.JoinOptions<G> & api.ConnectOptions, joining: Waiter) {
    const { predict } = options;
    const step = (packed: Packed, input: G["input"], dt: number) => {
      const entity = unpack(packed)[0] as api.Mutable<G["entity"]>;
      this.#isPredicting = true;
      try {
        predict?.(entity, input, dt);
      } finally {
        this.#isPredicting = false;
      }
      repack(packed, entity);
    };
    this.game = options.game;
    this.#joining = joining;
    try {
      this.#session = new wasm.Session(url, JSON.stringify(options), this.#poll, predict && step);
    } catch (thrown) {
      throw asError(thrown, "bad_request");
    }
    this.#stats = JSON.parse(this.#session.stats()) as api.Stats;
    queueMicrotask(this.#poll);
  }

  get tick(): number {
    const start = this.#start;
    if (!start || this.sync !== null) return this.#tick;
    return start.tick + ((performance.now() - start.at) * start.tickRate) / 1000;
  }

  get ownTick(): number {
    return this.sync === null ? this.tick : this.#ownTick;
  }

  on<K extends keyof api.Events<G>>(type: K, listener: (value: api.Events<G>[K]) => void): () => void {
    return this.#listeners.on(type, listener);
  }

  entities(options?: api.SceneOptions): readonly api.Drawn<G["entity"]>[] {
    this.#use((session) => {
      this.#entities = this.#unpack(session.entities() as Packed, options);
      this.#tick = session.tick();
      this.#ownTick = session.ownTick();
    });
    // Drawing can predict events, and their listeners must not run in the middle of the caller's frame.
    queueMicrotask(this.#poll);
    return this.#entities;
  }

  serverEntities(): readonly G["entity"][] {
    return this.#use((session) => this.#unpack(session.serverEntities() as Packed)) ?? [];
  }

  setInput(input: Partial<G["input"]>): void {
    if (this.#start) this.#use((session) => session.setInput(JSON.stringify(input)));
    else this.#earlyInput = { ...input };
  }

  command(command: G["command"]): Promise<void> {
    return this.#request((session) => session.command(JSON.stringify(command ?? null)));
  }

  chat(text: string): Promise<void> {
    return this.#request((session) => session.chat(String(text)));
  }

  rematch(): Promise<void> {
    return this.#request((session) => session.rematch());
  }

  addComputers(skill: api.Skill): Promise<void> {
    return this.#request((session) => session.addComputers(String(skill)));
  }

  stats(): api.Stats {
    this.#use((session) => (this.#stats = JSON.parse(session.stats()) as api.Stats));
    return { ...this.#stats, busyMs: this.#stats.busyMs + this.#unpackingMs };
  }

  simulate(link: { readonly rttMs: number; readonly loss: number }): void {
    this.#use((session) => session.simulate(link.rttMs, link.loss));
  }

  leave(): void {
    this.#use((session) => session.leave());
    this.#close({ code: "left", message: "the player left" });
  }

  #unpack(packed: Packed, options?: api.SceneOptions): readonly G["entity"][] {
    const began = performance.now();
    const entities = this.#scenes.unpack(packed, options);
    this.#unpackingMs += performance.now() - began;
    return entities;
  }

  /** Calls into wasm, unless the room is closed. */
  #use<T>(call: (session: Session) => T): T | undefined {
    if (this.#isPredicting) throw new TickwireError({ code: "bad_request", message: "`predict` must not use the room" });
    try {
      return this.#session ? call(this.#session) : undefined;
    } catch (thrown) {
      if (!(thrown instanceof WebAssembly.RuntimeError)) throw asError(thrown, "bad_request");
      // A trap that the client did not catch has left the session borrowed, and beyond freeing.
      this.#session = null;
      this.#close(asError(thrown));
      return undefined;
    }
  }

  #request(ask: (session: Session) => number): Promise<void> {
    return new Promise((resolve, reject) => {
      const number = this.#use(ask);
      if (number !== undefined) this.#requests.set(number, { resolve, reject });
      else if (this.status.state !== "connected") reject(new TickwireError(this.status.reason));
    });
  }

  readonly #poll = (): void => {
    while (!this.#isPaused) {
      const json = this.#use((session) => session.poll());
      if (json === undefined) return;
      this.#take(JSON.parse(json) as Report);
    }
  };

  #take(report: Report): void {
    switch (report.type) {
      case "joined":
        return this.#enter(report);
      case "start":
        return this.#begin(report);
      case "roster":
        return this.#listeners.emit("roster", (this.players = report.players));
      case "event": {
        const { id, tick, status, isNew, json } = report;
        return this.#listeners.emit("event", { id, tick, status, isNew, event: JSON.parse(json) as G["event"] });
      }
      case "view":
        return this.#listeners.emit("view", (this.view = JSON.parse(report.json) as G["view"]));
      case "chat":
        return this.#listeners.emit("chat", { seat: report.seat, name: report.name, text: report.text });
      case "answer": {
        const waiter = this.#requests.get(report.request);
        this.#requests.delete(report.request);
        return report.refusal ? waiter?.reject(new TickwireError(report.refusal)) : waiter?.resolve();
      }
      case "lineup":
        return this.#listeners.emit("lineup", (this.lineup = report.lineup));
      case "result":
        return this.#listeners.emit("result", (this.result = report.result));
      case "missed":
        return this.#listeners.emit("missed", undefined);
      case "desync":
        return this.#listeners.emit("desync", report.tick);
      case "reconnecting":
        return this.#listeners.emit("status", (this.status = { state: "reconnecting", reason: report.reason }));
      case "closed":
        return this.#close(report.reason, report.otherGame);
    }
  }

  #enter({ room, seat, resume }: Report & { type: "joined" }): void {
    const { status } = this;
    const wasRequeued = status.state === "reconnecting" && status.reason.code === "requeued";
    if (wasRequeued || room !== this.code) this.#forgetMatch();
    this.code = room;
    this.seat = seat;
    this.resumeToken = resume;
    this.status = { state: "connected" };
    this.#use((session) => Object.assign(this, JSON.parse(session.route())));
    if (this.#joining) {
      this.#joining.resolve();
      this.#joining = null;
      // Whoever awaits the join gets to listen before the next event. A hidden page's timers would be slow.
      this.#isPaused = true;
      const { port1, port2 } = new MessageChannel();
      port1.addEventListener("message", () => {
        port1.close();
        this.#isPaused = false;
        this.#poll();
      });
      port1.start();
      port2.postMessage(null);
    } else {
      this.#listeners.emit("joined", undefined);
      if (status.state === "reconnecting") this.#listeners.emit("status", this.status);
    }
  }

  #forgetMatch(): void {
    this.#start = null;
    this.#entities = [];
    this.#tick = 0;
    this.#ownTick = 0;
    this.players = [];
    this.lineup = this.options = this.view = this.result = this.sync = null;
  }

  #begin({ match, sync, config, tick, tickRate }: Report & { type: "start" }): void {
    if (match !== this.#start?.match) this.lineup = this.result = this.view = null;
    this.#start = { match, tick, tickRate, at: performance.now() };
    // A game without options has the config `null`, which here would mean that no match has begun.
    [this.sync, this.options, this.#tick] = [sync, (JSON.parse(config) ?? {}) as G["options"], tick];
    this.#ownTick = tick;
    const input = this.#earlyInput;
    this.#earlyInput = null;
    try {
      if (input) this.setInput(input);
    } catch (thrown) {
      throwLater(thrown);
    }
    this.#listeners.emit("start", undefined);
  }

  #close({ code, message }: api.Reason, otherGame: string | null = null): void {
    if (this.status.state === "closed") return;
    this.status = { state: "closed", reason: { code, message } };
    this.stats();
    this.#session?.free();
    this.#session = null;
    const error = new TickwireError({ code, message, otherGame });
    for (const waiter of [this.#joining, ...this.#requests.values()]) waiter?.reject(error);
    this.#requests.clear();
    this.#listeners.emit("status", this.status);
  }
}
