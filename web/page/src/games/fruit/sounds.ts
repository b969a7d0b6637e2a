// Fruit merge's sounds.

import type { Note } from "../realtime/synth";

/** Semitones of a pentatonic scale, so that any run of merges makes a tune. */
const SCALE = [0, 2, 4, 7, 9, 12, 14, 16, 19, 21];

export const DROP: readonly Note[] = [{ wave: "sine", hertz: [520, 260], seconds: 0.09, gain: 0.14 }];

export const LOST: readonly Note[] = [392, 330, 262, 196].map((pitch, step) => ({
  wave: "triangle",
  hertz: [pitch, pitch * 0.97],
  seconds: 0.3,
  gain: 0.18,
  delay: 0.16 * step,
}));

/** A pop that deepens with the fruit's size, and a chime that rises with it. */
export function mergeSound(tier: number): readonly Note[] {
  const chime = 392 * 2 ** ((SCALE[tier - 2] ?? 0) / 12);
  return [
    { wave: "sine", hertz: [700 / Math.sqrt(tier), 1500 / Math.sqrt(tier)], seconds: 0.08, gain: 0.25 },
    { wave: "triangle", hertz: [chime, chime], seconds: 0.2 + 0.03 * tier, gain: 0.16, delay: 0.04 },
  ];
}
