// The cubes' view, for a player, a spectator or a replay.

import "./cubes.css";
import { h } from "../../dom";
import type { Mount } from "../stage";
import type { Player, Types } from "./schema";
import { Steering } from "./steering";
import { World } from "./world";

export const mount: Mount<Types> = (stage) => {
  const { match, controls } = stage;
  const ended = new AbortController();
  const world = new World();
  const steering = controls && new Steering(controls, ended.signal);
  const element = h("div", { class: "cubes" }, world.canvas, ...(steering?.elements ?? []));
  stage.root.append(element);
  return {
    frame(now) {
      const entities = match.entities({ reuse: true });
      const players = entities.filter((entity): entity is Player => entity.kind === "player");
      // A spectator follows whoever is first.
      const followed = players.find(({ seat }) => seat === match.seat) ?? players[0];
      world.draw(now, entities, stage.ghosts() ?? [], followed);
    },
    destroy() {
      ended.abort();
      world.destroy();
      element.remove();
    },
  };
};
