// What the page and its session exchange: see `wishes.rs` and `frame.rs`.

export type Vector = readonly [number, number, number];
export type Quaternion = readonly [number, number, number, number];
export type Line = readonly [Vector, Vector];

export type Action = { playback: "pause" | "step" | "resume" } | { command: unknown } | "rematch" | "close";

export interface Wishes {
  session: string;
  game: string;
  room: string;
  role: string;
  sync: string | null;
  bots: number;
  tokens: Record<string, string>;
  input: Record<string, number | boolean> | null;
  rttMs: number;
  loss: number;
  seenBy: number | null;
  at: number | null;
  hasShapes: boolean;
  actions: Action[];
}

export interface About {
  games: string[];
  rooms: { game: string; room: string }[];
  /** Null unless `tickwire dev` runs the server. */
  build: { isBuilding: boolean; error: string | null; note: string } | null;
}

export interface Control {
  name: string;
  type: "number" | "integer" | "angle" | "flag";
  min: number;
  max: number;
  neutral: number | boolean;
}

export interface Rules {
  isTurnBased: boolean;
  tickRate: number;
  kinds: { name: string; fields: string[] }[];
  input: Control[];
}

export interface Entity {
  id: number;
  kind: number;
  seat: number | null;
  position: Vector | null;
  rotation: Quaternion | null;
  values: unknown[];
}

export interface Collider {
  entity: number | null;
  shape: string;
  position: Vector;
  rotation: Quaternion;
  motion: "fixed" | "awake" | "asleep";
  isSensor: boolean;
}

export interface Picture {
  tick: number;
  is3d: boolean;
  colliders: Collider[];
  joints: Line[];
  shapes: Record<string, Line[]>;
  entities: Entity[];
  seen: Record<number, number[]> | null;
  view: unknown;
}

export interface Desync {
  tick: number;
  player: string;
  differences: { entity: number | null; field: string; left: string; right: string; left_value: string; right_value: string }[];
  unknown: string | null;
}

export interface Live {
  id: string;
  tick: number;
  firstTick: number | null;
  isPaused: boolean;
  result: { winners: number[]; reason: string } | null;
  players: { seat: number; name: string }[];
  timedTicks: number;
  milliseconds: [string, number][];
  desyncs: Desync[];
}

export interface Client {
  seat: number | null;
  rttMs: number;
  entities: Entity[];
  predicted: number[];
  view: { legal?: unknown } | null;
  bits: { all: number; predictedSets: number; kinds: { all: number; fields: number[] }[] };
  corrections: { own: number; near: number };
}

export interface Frame {
  problem: string | null;
  messages: string[];
  tokens: Record<string, string>;
  rules: Rules | null;
  live: Live | null;
  picture: Picture | null;
  client: Client | null;
}
