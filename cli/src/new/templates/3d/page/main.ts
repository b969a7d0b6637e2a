// Draws the field with three.js. There is no netcode here: the client predicts by the game's own rules.

import * as three from "three";

import { room } from "./join.js";
import { axis, isDown, play } from "./play.js";
import type { Entity } from "./schema.js";

const renderer = new three.WebGLRenderer({ antialias: true, alpha: true });
renderer.setSize(864, 504, false);
renderer.domElement.style.maxWidth = "100%";
document.querySelector("main")!.append(renderer.domElement);

const camera = new three.PerspectiveCamera(45, 864 / 504);
camera.position.set(0, 15, 17);
camera.lookAt(0, 0, 1);

function model(geometry: three.BufferGeometry, color: string): three.Mesh {
  return new three.Mesh(geometry, new three.MeshLambertMaterial({ color }));
}

const models = {
  own: model(new three.SphereGeometry(0.5), "#4fe08a"),
  player: model(new three.SphereGeometry(0.5), "#4a9dff"),
  crate: model(new three.BoxGeometry(), "#a8794a"),
  coin: model(new three.SphereGeometry(0.3), "#ffd23f"),
};
const floor = model(new three.BoxGeometry(24, 1, 14).translate(0, -0.5, 0), "#2c3a54");
const sun = new three.DirectionalLight("white", 2);
sun.position.set(1, 3, 2);
const bodies = new three.Group();
const scene = new three.Scene().add(floor, bodies, sun, new three.AmbientLight("white", 0.8));

/** A clone shares its model's geometry and material. */
function meshOf(entity: Entity): three.Mesh {
  const mesh = models[entity.seat === room.seat ? "own" : entity.kind].clone();
  mesh.position.set(entity.x, entity.y, entity.z);
  if ("rotation" in entity) mesh.quaternion.fromArray([...entity.rotation]);
  return mesh;
}

play(
  () => room.setInput({ x: axis("ArrowLeft", "ArrowRight"), z: axis("ArrowUp", "ArrowDown"), jump: isDown("Space") }),
  (entities) => {
    bodies.clear();
    for (const entity of entities) bodies.add(meshOf(entity));
    renderer.render(scene, camera);
  },
);
