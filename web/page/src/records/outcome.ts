// A record's result, in words.

const PGN = new Map([
  ["1-0", "Red wins"],
  ["0-1", "Black wins"],
  ["1/2-1/2", "Draw"],
]);

/** By their first letter, since SGF writes both `R` and `Resign`. */
const WAYS = new Map([
  ["R", " by resignation"],
  ["T", " on time"],
  ["F", " by forfeit"],
]);

/** Null if the record has no result. One that follows neither format is given as it is written. */
export function outcomeText(result: string | null): string | null {
  if (!result || result === "*" || result === "?") return null;
  if (/^(0|draw|jigo)$/i.test(result)) return "Draw";
  if (/^void$/i.test(result)) return "No result";
  const [, winner, margin = ""] = /^([BW])\+(.*)$/.exec(result) ?? [];
  if (!winner) return PGN.get(result) ?? result;
  const way = WAYS.get(margin.charAt(0).toUpperCase()) ?? (margin && ` by ${margin}`);
  return `${winner === "B" ? "Black" : "White"} wins${way}`;
}
