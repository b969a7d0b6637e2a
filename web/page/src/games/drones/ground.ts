// The ground as tiles that are painted once, so that a frame only copies pixels, in an arena of any size.

import { Album, picture, type Projection } from "../realtime/paint";
import type { Surface } from "../realtime/surface";
import { reachOf } from "./scene";
import type { Wall } from "./schema";
import { paintTerrain } from "./terrain";

/** In pixels. */
const TILE = 256;

/** Good for one size of the surface, one scale and one set of walls. */
export class Ground {
  readonly #surface: Surface;
  readonly #walls: readonly Wall[];
  readonly #tiles: Album<string>;

  constructor(surface: Surface, walls: readonly Wall[]) {
    const { width, height } = surface.canvas;
    this.#surface = surface;
    this.#walls = walls;
    this.#tiles = new Album(Math.ceil(width / TILE + 4) * Math.ceil(height / TILE + 4));
  }

  draw(view: Projection): void {
    const { canvas, pen } = this.#surface;
    // On whole pixels a copy needs no filtering, and tiles meet without seams.
    const [left, top] = [Math.round(view.left), Math.round(view.bottom)];
    for (let column = Math.floor(-left / TILE); left + column * TILE < canvas.width; column++) {
      for (let row = Math.floor(-top / TILE); top + row * TILE < canvas.height; row++) {
        const tile = this.#tiles.get(`${column} ${row}`, () => this.#paint(column, row, view.scale));
        pen.drawImage(tile, left + column * TILE, top + row * TILE);
      }
    }
  }

  #paint(column: number, row: number, scale: number): HTMLCanvasElement {
    const side = TILE / scale;
    return picture(TILE, TILE, (pen) => {
      pen.setTransform(scale, 0, 0, scale, -column * TILE, -row * TILE);
      paintTerrain(pen, { left: column * side, top: row * side, side }, this.#walls, reachOf(this.#walls));
    });
  }
}
