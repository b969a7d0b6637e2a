// `entities({ reuse: true })` gives what the plain call gives, in objects that it has given before.

import { expect, test } from "@playwright/test";

import { type Packed, Scenes, unpack } from "../package/src/entities.ts";

const STRINGS = ["ship", "x", "lit", "target", "name", "cargo", "facing", "secret", "ada", "bob"];
const REUSE = { reuse: true };

/** Ships whose every field changes with `frame`, each at its own pace. Some come and go. */
function scene(frame: number, strings = STRINGS): Packed {
  const numbers: number[] = [];
  for (let id = 0; id < 12; id++) {
    const turn = (period: number) => Math.floor((frame + id) / period) % 2;
    if (id % 3 === 0 && turn(7)) continue;
    const cargo = Array.from({ length: 1 + turn(11) }, (_, index) => frame * index);
    numbers.push(0, id, turn(13) - 1, turn(17), 7);
    numbers.push(1, frame * id, 2, turn(2), 3, 4 * turn(3) - 1, 4, 8 + turn(5));
    numbers.push(5, cargo.length, ...cargo, 6, 3, id, frame, 0, turn(19), frame * turn(19));
  }
  return [new Float64Array(numbers), strings];
}

test("reused entities equal fresh ones, and the frame before stays as it was", () => {
  const scenes = new Scenes();
  let before = scenes.unpack(scene(0), REUSE);
  for (let frame = 1; frame < 200; frame++) {
    const reused = scenes.unpack(scene(frame), REUSE);
    expect([before, reused]).toStrictEqual([unpack(scene(frame - 1)), unpack(scene(frame))]);
    before = reused;
  }
  const renamed = STRINGS.map((text) => text.toUpperCase());
  expect(scenes.unpack(scene(198, renamed), REUSE)).toStrictEqual(unpack(scene(198, renamed)));
});

test("an entity that keeps its shape keeps its object, unless reuse is off", () => {
  const scenes = new Scenes();
  const ships = (options?: typeof REUSE) => [1, 2, 3].map((frame) => scenes.unpack(scene(frame), options)[1]);
  const [first, second, third] = ships(REUSE);
  expect([first === second, first === third]).toEqual([false, true]);
  expect(new Set(ships()).size).toBe(3);
});
