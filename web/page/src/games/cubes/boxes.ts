// Any number of cubes, drawn in one call.

import { BoxGeometry, Color, InstancedMesh, type Material, Matrix4, Quaternion, Vector3 } from "three";
import type { Entity } from "./schema";

const SIDES = { cube: 0.4, player: 1.5 };
/** The most cubes and players that the game allows. */
const CAPACITY = 3616;
const RESTING = new Color("#dfe5ec");
/** Hues a golden angle apart, so that neighbouring seats differ most. */
const SEATS = Array.from({ length: 16 }, (_, seat) => new Color(`hsl(${(5 + 137 * seat) % 360}, 80%, 58%)`));

function colourOf(entity: Entity): Color {
  const seat = entity.kind === "cube" ? entity.colour - 1 : entity.seat;
  return SEATS[seat ?? -1] ?? RESTING;
}

export class Boxes {
  readonly mesh: InstancedMesh<BoxGeometry, Material>;
  readonly #matrix = new Matrix4();
  readonly #place = new Vector3();
  readonly #rotation = new Quaternion();
  readonly #size = new Vector3();

  constructor(material: Material) {
    this.mesh = new InstancedMesh(new BoxGeometry(), material, CAPACITY);
    // Its bounds would be those of its first frame.
    this.mesh.frustumCulled = false;
    this.mesh.setColorAt(0, RESTING);
  }

  show(entities: readonly Entity[]): void {
    const { mesh } = this;
    mesh.count = Math.min(entities.length, CAPACITY);
    for (const [index, entity] of entities.slice(0, CAPACITY).entries()) {
      this.#place.set(entity.x, entity.y, entity.z);
      this.#rotation.fromArray(entity.rotation);
      this.#size.setScalar(SIDES[entity.kind]);
      mesh.setMatrixAt(index, this.#matrix.compose(this.#place, this.#rotation, this.#size));
      mesh.setColorAt(index, colourOf(entity));
    }
    mesh.instanceMatrix.needsUpdate = true;
    if (mesh.instanceColor) mesh.instanceColor.needsUpdate = true;
  }
}
