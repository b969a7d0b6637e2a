// Finds the frames in which a drone froze or jumped.
//
// A drone always flies at between `min_speed` and `max_speed`. So from one frame to the next it has
// jumped if it moved farther than `max_speed` allows in that time, and frozen if it moved less than
// `min_speed` demands. Only a drone that was not in the frame before, because it has just been
// launched or come into view, is not judged.
//
// That is stricter than the truth in one way: a drone that bounces straight back within a frame ends
// up near where it began, on a perfect link too. `smoothButForBounces` does not count that as a freeze.

import type { Options } from "../../page/src/games/drones/schema.ts";
import type { Frame } from "./probe.ts";

/** Velocities glide between snapshots, so a bounce shows in them over this many frames each side. */
const BOUNCE_FRAMES = 2;

/** Percentages of frames. */
export interface Smoothness {
  readonly smooth: number;
  readonly frozen: number;
  readonly jumped: number;
  readonly smoothButForBounces: number;
}

export function smoothness(frames: readonly Frame[], source: "drawn" | "raw", limits: Options): Smoothness {
  const skies = frames.map((frame) => new Map(frame[source].map((drone) => [drone.id, drone])));
  const turnedBack = (id: number, index: number) => {
    const [from, to] = [skies[index - 1 - BOUNCE_FRAMES]?.get(id), skies[index + BOUNCE_FRAMES]?.get(id)];
    return from !== undefined && to !== undefined && from.vx * to.vx + from.vy * to.vy < 0;
  };
  const verdicts = frames.flatMap((frame, index) => {
    const before = frames[index - 1];
    if (!before) return [];
    const seconds = (frame.time - before.time) / 1000;
    const moves = frame[source].flatMap(({ id, x, y }) => {
      const was = skies[index - 1]?.get(id);
      return was ? [{ id, speed: Math.hypot(x - was.x, y - was.y) / seconds }] : [];
    });
    const slow = moves.filter(({ speed }) => speed < limits.min_speed);
    // An empty sky is the worst freeze of all.
    const isEmpty = moves.length === 0;
    return {
      froze: isEmpty || slow.length > 0,
      frozeInFlight: isEmpty || slow.some(({ id }) => !turnedBack(id, index)),
      jumped: moves.some(({ speed }) => speed > limits.max_speed),
    };
  });
  const share = (counts: (verdict: (typeof verdicts)[number]) => boolean) =>
    (100 * verdicts.filter(counts).length) / verdicts.length;
  return {
    smooth: share(({ froze, jumped }) => !froze && !jumped),
    frozen: share(({ froze }) => froze),
    jumped: share(({ jumped }) => jumped),
    smoothButForBounces: share(({ frozeInFlight, jumped }) => !frozeInFlight && !jumped),
  };
}
