// A file of records, and the controls that choose one of its games.

import { h } from "../dom";
import type { RecordFile } from "../generated/records.js";
import { loadRecords } from "./module";

/** `MAX_BYTES` of the reader. One more is enough for it to refuse a file in its own words. */
const MAX_BYTES = 4 << 20;
/** Many gomoku programs write SGF that claims to be Go. It shows only in the size of the board. */
const MAY_BE_GOMOKU = /SZ\[15\]/;

export class RecordSource {
  /** Empty if the file leaves nothing to choose. */
  readonly chooser = h("div", { class: "record-chooser" });
  readonly #bytes: Uint8Array;
  readonly #reader: typeof RecordFile;
  readonly #number = h("input", { class: "input", type: "number", min: 1, value: 1, "aria-label": "Game" });
  readonly #asGomoku = h("input", { type: "checkbox" });

  static async open(file: File): Promise<RecordSource> {
    const [module, buffer] = await Promise.all([loadRecords(), file.slice(0, MAX_BYTES + 1).arrayBuffer()]);
    const bytes = new Uint8Array(buffer);
    return new RecordSource(bytes, module.RecordFile, module.countGames(bytes));
  }

  private constructor(bytes: Uint8Array, reader: typeof RecordFile, games: number) {
    this.#bytes = bytes;
    this.#reader = reader;
    this.#number.max = String(games);
    if (games > 1) this.chooser.append(h("label", {}, "Game", this.#number, `of ${games}`));
    const text = new TextDecoder().decode(bytes);
    if (MAY_BE_GOMOKU.test(text) && !/GM\[[45]\]/.test(text)) {
      this.chooser.append(h("label", {}, this.#asGomoku, "Read as gomoku"));
    }
  }

  /** The chosen game. It throws if that cannot be read. */
  read(): RecordFile {
    return new this.#reader(this.#bytes, Math.max(0, this.#number.valueAsNumber), this.#asGomoku.checked);
  }
}
