// The types of the game "specimen", as `tickwire types` writes them. Do not edit.

export type Entity = never;

export type Input = Record<string, never>;

export type Options = Record<string, never>;

export type Command =
  | "end_turn"
  | { readonly bid: number }
  | { readonly move: readonly [number, number] }
  | {
      readonly play: {
        readonly suit: "Hearts" | "Spades";
        readonly target?: number | null;
        readonly face_down?: boolean;
      };
    }
  | { readonly "trade-in": { readonly [key: string]: number } }
  | {
      readonly say: unknown /* it reads any JSON first, as untagged and internally tagged enums do */;
    }
  | { readonly batch: readonly (unknown /* it contains itself */)[] };

export type Event =
  | "shuffled"
  | {
      readonly dealt: {
        readonly toSeat: number;
        readonly cards: readonly (readonly ["Hearts" | "Spades", number])[];
        readonly trump: "Hearts" | "Spades" | null;
      };
    }
  | {
      readonly scored: {
        readonly bySeat: { readonly [key: string]: readonly [number, number] };
        readonly note?: string | null;
        readonly stake?: number;
      };
    }
  | {
      readonly lopsided: {
        readonly id: unknown /* it is not written as it is read */;
        readonly secret?: unknown /* no made-up value of it was written */;
        readonly before?: unknown /* no made-up value of it was written */;
        readonly after?: unknown /* it is not written as it is read */;
        readonly shown?: unknown /* it is not written as it is read */;
      };
    }
  | {
      readonly said: unknown /* it reads any JSON first, as untagged and internally tagged enums do */;
    }
  | {
      readonly internal: unknown /* it reads any JSON first, as untagged and internally tagged enums do */;
    }
  | {
      readonly adjacent: {
        readonly type: "Won" | "Lost";
        readonly data?: unknown /* it reads any JSON first, as untagged and internally tagged enums do */;
      };
    }
  | { readonly flat: unknown /* it has `flatten`, or a `Deserialize` of its own */ }
  | {
      readonly aliased: unknown /* it refused every made-up value, as it does if a field has an `alias` */;
    };

export type View = { readonly legal: readonly string[]; readonly last: number | null };

/** The game as the package's `GameTypes`. The parameters take types of your own, such as for an `unknown`. */
export interface Types<C = Command, E = Event, V = View> {
  entity: Entity;
  input: Input;
  options: Options;
  command: C;
  event: E;
  view: V;
}

export const commands: Command[] = [
  "end_turn",
  {"bid":255},
  {"move":[-3,4]},
  {"play":{"face_down":true,"suit":"Spades","target":null}},
  {"trade-in":{"Hearts":2}},
  {"say":"hello"},
  {"batch":["end_turn",{"move":[0,1]}]},
];

export const events: Event[] = [
  "shuffled",
  {"dealt":{"cards":[["Hearts",7],["Spades",12]],"toSeat":1,"trump":null}},
  {"dealt":{"cards":[],"toSeat":0,"trump":"Spades"}},
  {"scored":{"bySeat":{"1":[0.5,2.0]},"note":"!","stake":300}},
  {"scored":{"bySeat":{}}},
  {"lopsided":{"after":3,"id":"18446744073709551615","shown":2}},
  {"said":4},
  {"internal":{"points":5,"type":"Won"}},
  {"adjacent":{"data":6,"type":"Won"}},
  {"adjacent":{"type":"Lost"}},
  {"flat":{"last":true,"round":7}},
  {"aliased":{"colour":8}},
];

export const views: View[] = [
  {"last":null,"legal":["end_turn"]},
];
