// The 3D picture: the floor and its walls, the light and its shadows, and a camera that follows a player.

import {
  BoxGeometry,
  Color,
  DirectionalLight,
  Fog,
  HemisphereLight,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  PerspectiveCamera,
  Scene,
  Vector2,
  Vector3,
  WebGLRenderer,
} from "three";
import { Boxes } from "./boxes";
import type { Entity, Player } from "./schema";

const SKY = "#1b2430";
const HALF_SIDE = 32;
/** From the place that the camera looks at. */
const EYE = new Vector3(0, 7, 11);
const SUN = new Vector3(-9, 22, 7);
/** Shadows are cast within this distance of that place. */
const SHADOW_REACH = 24;
/** The camera closes most of its gap to the player in this time. */
const FOLLOW_MS = 150;
/** Finer pixels than this cost more to fill than they show. */
const MAX_RATIO = 2;
/** After this many slow frames in a row the picture gets coarser, down to the least share of its pixels' width. */
const SLOW = { frames: 10, ms: 50, leastSharpness: 0.4 };

function floorAndWalls(): Mesh[] {
  const slab = (colour: string, size: readonly [number, number, number], centre: readonly [number, number, number]) => {
    const mesh = new Mesh(new BoxGeometry(...size), new MeshLambertMaterial({ color: colour }));
    mesh.position.set(...centre);
    mesh.receiveShadow = true;
    return mesh;
  };
  const length = 2 * HALF_SIDE + 2;
  const walls = [-HALF_SIDE - 0.5, HALF_SIDE + 0.5].flatMap((at) => [
    slab("#3a4a5e", [1, 1, length], [at, 0.5, 0]),
    slab("#3a4a5e", [length, 1, 1], [0, 0.5, at]),
  ]);
  return [slab("#66788e", [length, 1, length], [0, -0.5, 0]), ...walls];
}

function sunlight(): DirectionalLight {
  const sun = new DirectionalLight("#fff4e0", 2.2);
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(2048);
  sun.shadow.normalBias = 0.03;
  Object.assign(sun.shadow.camera, { left: -SHADOW_REACH, right: SHADOW_REACH, bottom: -SHADOW_REACH, top: SHADOW_REACH });
  return sun;
}

export class World {
  readonly #renderer = new WebGLRenderer({ antialias: true });
  readonly canvas = this.#renderer.domElement;
  readonly #scene = new Scene();
  readonly #camera = new PerspectiveCamera(50, 1, 0.5, 120);
  readonly #sun = sunlight();
  readonly #cubes = new Boxes(new MeshLambertMaterial());
  readonly #ghosts = new Boxes(new MeshBasicMaterial({ wireframe: true, transparent: true, opacity: 0.5 }));
  readonly #focus = new Vector3();
  #drawnAt = -Infinity;
  #slowFrames = 0;
  #sharpness = 1;

  constructor() {
    this.canvas.role = "img";
    this.canvas.ariaLabel = "The cubes";
    this.#renderer.shadowMap.enabled = true;
    this.#cubes.mesh.castShadow = true;
    this.#cubes.mesh.receiveShadow = true;
    this.#scene.background = new Color(SKY);
    this.#scene.fog = new Fog(SKY, 22, 70);
    const daylight = new HemisphereLight("#cfe0ff", "#39424f", 1.3);
    this.#scene.add(daylight, this.#sun, this.#sun.target, this.#cubes.mesh, this.#ghosts.mesh, ...floorAndWalls());
  }

  draw(now: number, entities: readonly Entity[], ghosts: readonly Entity[], followed: Player | undefined): void {
    this.#notePace(now - this.#drawnAt);
    this.#fit();
    if (followed) {
      const share = 1 - Math.exp((this.#drawnAt - now) / FOLLOW_MS);
      this.#focus.lerp(new Vector3(followed.x, 1, followed.z), share);
    }
    this.#drawnAt = now;
    this.#camera.position.copy(this.#focus).add(EYE);
    this.#camera.lookAt(this.#focus);
    // In whole metres, so that the shadows' edges do not crawl on every frame.
    this.#sun.target.position.copy(this.#focus).round();
    this.#sun.position.copy(this.#sun.target.position).add(SUN);
    this.#cubes.show(entities);
    this.#ghosts.show(ghosts);
    this.#renderer.render(this.#scene, this.#camera);
  }

  /** A browser allows only a few WebGL contexts, and would otherwise keep this one for a while. */
  destroy(): void {
    this.#renderer.dispose();
    this.#renderer.forceContextLoss();
  }

  /** A page that draws slowly also reads its packets late, so a weak graphics chip must not hold it up. */
  #notePace(elapsed: number): void {
    this.#slowFrames = elapsed > SLOW.ms ? this.#slowFrames + 1 : 0;
    if (this.#slowFrames < SLOW.frames) return;
    this.#slowFrames = 0;
    this.#sharpness = Math.max(SLOW.leastSharpness, 0.75 * this.#sharpness);
  }

  #fit(): void {
    const size = new Vector2(this.canvas.clientWidth || 1, this.canvas.clientHeight || 1);
    const ratio = this.#sharpness * Math.min(devicePixelRatio, MAX_RATIO);
    if (size.equals(this.#renderer.getSize(new Vector2())) && ratio === this.#renderer.getPixelRatio()) return;
    this.#renderer.setDrawingBufferSize(size.x, size.y, ratio);
    this.#camera.aspect = size.x / size.y;
    // An upright phone would otherwise show little to either side.
    this.#camera.zoom = Math.min(1, Math.sqrt(this.#camera.aspect) * 0.9);
    this.#camera.updateProjectionMatrix();
  }
}
