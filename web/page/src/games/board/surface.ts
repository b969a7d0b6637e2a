// The board itself: its pieces and marks, and the choice of a move by mouse, touch or keyboard.

import { fill, svg } from "../../dom";
import type { BoardGame, Layout, Point, TurnView } from "./types";

/** Points that are closer than this many pixels take a finger two steps: aim, then confirm. */
const FINGER = 36;

const GLIDE_MS = { first: 120, each: 70, most: 900 };

const ARROWS: Readonly<Record<string, readonly [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

interface Spot extends Point {
  readonly element: SVGGElement;
  readonly holder: SVGGElement;
  readonly overlay: SVGGElement;
  piece: string | undefined;
}

export interface SurfaceListener {
  move(move: string): void;
  /** The point that waits for `confirm`, or null. */
  aim(point: string | null): void;
}

const polyline = (points: readonly Point[]) => points.map(({ x, y }) => `${x},${y}`).join(" ");

/** Moves a piece along the route to its last point, where it stands. With only that point, it drops there. */
function arrive(piece: SVGElement, route: readonly Point[]): void {
  const end = route.at(-1);
  if (!end || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  const frames =
    route.length > 1
      ? route.map(({ x, y }) => ({ transform: `translate(${x - end.x}px, ${y - end.y}px)` }))
      : [{ opacity: 0, transform: "scale(1.35)" }, {}];
  piece.animate(frames, {
    duration: Math.min(GLIDE_MS.first + GLIDE_MS.each * (route.length - 1), GLIDE_MS.most),
    easing: "ease-out",
  });
}

export class Surface<V extends TurnView> {
  readonly element: SVGSVGElement;
  /** Its width over its height. */
  readonly aspect: number;
  readonly #game: BoardGame<V>;
  readonly #listener: SurfaceListener;
  readonly #spots: Map<string, Spot>;
  readonly #line = svg("polyline", { class: "board-line", pathLength: 1 });
  readonly #trail = svg("polyline", { class: "board-trail" });
  readonly #preview = svg("g", { class: "board-preview" });
  #view: V | null = null;
  #side: string | null = null;
  #legal: { move: string; path: readonly string[] }[] = [];
  #picked: string[] = [];
  #aimed: Spot | null = null;
  #cursor: Spot | undefined;
  #ply = -1;
  #byTouch = false;
  #tapsOnce = false;

  constructor(
    game: BoardGame<V>,
    { points, margin, backdrop, marker, look }: Layout,
    listener: SurfaceListener,
  ) {
    this.#game = game;
    this.#listener = listener;
    this.#spots = new Map(points.map((point) => [point.name, this.#spot(point, look)]));
    const span = (values: number[]) => [
      Math.min(...values) - margin,
      Math.max(...values) - Math.min(...values) + 2 * margin,
    ];
    const [[left, width], [top, height]] = [span(points.map(({ x }) => x)), span(points.map(({ y }) => y))];
    const spots = [...this.#spots.values()];
    this.aspect = width / height;
    backdrop.setAttribute("aria-hidden", "true");
    this.element = svg(
      "svg",
      {
        class: `board-surface ${look ?? ""}`,
        viewBox: [left, top, width, height].join(" "),
        color: marker,
        role: "group",
        "aria-label": "Board",
        onpointerdown: (event: PointerEvent) => (this.#byTouch = event.pointerType === "touch"),
        onpointerleave: () => this.#showPreview(null),
      },
      backdrop,
      this.#trail,
      ...spots.map((spot) => spot.element),
      this.#line,
      this.#preview,
    );
    this.#moveCursor(spots[spots.length >> 1]);
  }

  show(view: V): void {
    const game = this.#game;
    const pieces = game.pieces(view);
    const trail = game.trail?.(view) ?? (view.last_move === null ? [] : game.path(view.last_move, view));
    const route = trail.flatMap((name) => this.#spots.get(name) ?? []);
    const line = game.line?.(view) ?? [];
    const marks = new Map(game.marks?.(view).map((mark) => [mark.point, mark]));
    const moved = this.#ply >= 0 && view.ply === this.#ply + 1;
    this.#view = view;
    this.#tapsOnce = game.tapsOnce?.(view) ?? false;
    this.#side = view.seat === null ? null : (view.sides[view.seat] ?? null);
    for (const spot of this.#spots.values()) {
      const { name, element } = spot;
      const [piece, mark] = [pieces.get(name), marks.get(name)];
      if (piece !== spot.piece) {
        const drawn = piece === undefined ? null : svg("g", {}, game.draw(piece));
        fill(spot.holder, drawn);
        spot.piece = piece;
        if (drawn && moved) arrive(drawn, route.at(-1) === spot ? route : [spot]);
      }
      fill(spot.overlay, mark?.shape ?? null);
      element.setAttribute("aria-label", `${name}, ${piece ?? "empty"}${mark ? `, ${mark.meaning}` : ""}`);
      element.classList.toggle("taken", piece !== undefined);
      element.classList.toggle("faded", !!mark?.fades);
      element.classList.toggle("last", (name === trail[0] || name === trail.at(-1)) && line.length === 0);
      element.classList.toggle("winning", line.includes(name));
    }
    this.#trail.setAttribute("points", polyline(route.length > 2 ? route : []));
    const ends = line.flatMap((name) => this.#spots.get(name) ?? []).sort((a, b) => a.x - b.x || a.y - b.y);
    this.#line.setAttribute("points", polyline(ends));
    this.element.classList.toggle("won", line.length > 0);
    this.#legal = view.legal.map((move) => ({ move, path: game.path(move, view) }));
    // An offer or a reconnect brings a new view too, and must not undo a half-made choice.
    if (view.ply !== this.#ply || view.legal.length === 0) this.#reset();
    else this.#mark();
    this.#ply = view.ply;
  }

  confirm(): void {
    if (this.#aimed) this.#pick(this.#aimed);
  }

  #spot(point: Point, look: Layout["look"]): Spot {
    const [holder, overlay] = [svg("g", { class: "board-piece" }), svg("g")];
    const rx = look ? 0.5 : 0.12;
    const element = svg(
      "g",
      {
        class: "board-spot",
        transform: `translate(${point.x} ${point.y})`,
        role: "button",
        tabindex: -1,
        "data-point": point.name,
        onclick: () => this.#click(spot),
        onkeydown: (event: KeyboardEvent) => this.#press(spot, event),
        onpointerenter: (event: PointerEvent) => event.pointerType === "touch" || this.#showPreview(spot),
      },
      svg("rect", { x: -0.48, y: -0.48, width: 0.96, height: 0.96, rx, class: "board-frame" }),
      holder,
      overlay,
      svg("circle", { r: 0.11, class: "board-mark" }),
      svg("rect", { x: -0.5, y: -0.5, width: 1, height: 1, fill: "transparent" }),
    );
    const spot: Spot = { ...point, element, holder, overlay, piece: undefined };
    return spot;
  }

  /** The legal moves that begin with these points. */
  #following(picked: readonly string[]) {
    return this.#legal.filter(({ path }) => picked.every((name, index) => path[index] === name));
  }

  /** The choice as it would stand with this point added or, failing that, begun anew from it. */
  #extended({ name }: Spot): string[] | undefined {
    return [[...this.#picked, name], [name]].find((picked) => this.#following(picked).length > 0);
  }

  #click(spot: Spot): void {
    this.#moveCursor(spot);
    const crowded = !this.#tapsOnce && (this.element.getScreenCTM()?.a ?? FINGER) < FINGER;
    this.#choose(spot, this.#byTouch && crowded);
  }

  /** A move is only aimed at first if the pointer `mayMiss`, or if the player may mean to go further. */
  #choose(spot: Spot, mayMiss: boolean): void {
    const finished = this.#following([...this.#picked, spot.name]).find(
      ({ path }) => path.length === this.#picked.length + 1,
    );
    const mayGoOn = finished && this.#view && this.#game.mayGoOn?.(finished.move, this.#view);
    if (finished && (mayMiss || mayGoOn) && this.#aimed !== spot) this.#aim(spot);
    else this.#pick(spot);
  }

  #pick(spot: Spot): void {
    const again = this.#picked.at(-1) === spot.name;
    const picked = again ? this.#picked : this.#extended(spot);
    const moves = picked ? this.#following(picked) : [];
    const whole = moves.find(({ path }) => path.length === picked?.length);
    const hadPicked = this.#picked.length > 0;
    this.#reset();
    if (!picked) {
      const attempt = this.#view && this.#game.attempt?.(spot.name, this.#view);
      if (attempt) this.#listener.move(attempt);
    } else if (whole) {
      // A tap that lets go of a piece must not be a move of its own, such as a flip.
      if (!hadPicked || picked.length > 1) this.#listener.move(whole.move);
    } else if (!again) {
      this.#picked = picked;
      this.#mark();
    }
  }

  #press(from: Spot, event: KeyboardEvent): void {
    const arrow = ARROWS[event.key];
    if (arrow) {
      const [dx, dy] = arrow;
      const ahead = ({ x, y }: Point) => (x - from.x) * dx + (y - from.y) * dy;
      const cost = (to: Point) => ahead(to) + 2 * Math.abs((to.x - from.x) * dy - (to.y - from.y) * dx);
      const [next] = [...this.#spots.values()]
        .filter((spot) => ahead(spot) > 0.1)
        .sort((a, b) => cost(a) - cost(b));
      this.#moveCursor(next);
      next?.element.focus();
      this.#showPreview(next ?? from);
    } else if (event.key === "Enter" || event.key === " ") this.#choose(from, false);
    else if (event.key === "Escape") this.#reset();
    else return;
    event.preventDefault();
  }

  /** The board is one stop for the Tab key. */
  #moveCursor(spot: Spot | undefined): void {
    if (!spot) return;
    this.#cursor?.element.setAttribute("tabindex", "-1");
    spot.element.setAttribute("tabindex", "0");
    this.#cursor = spot;
  }

  #aim(spot: Spot | null): void {
    this.#aimed = spot;
    this.#showPreview(null);
    this.#listener.aim(spot?.name ?? null);
    this.#noteHalfMade();
  }

  #showPreview(hovered: Spot | null): void {
    const spot = this.#aimed ?? hovered;
    const places = spot && spot.piece === undefined && this.#extended(spot);
    const moved = this.#spots.get(this.#picked[0] ?? "")?.piece;
    const piece = moved ?? (this.#side === null ? null : this.#game.emblem(this.#side));
    // The finger hides the point, so lines run from it to the board's edges.
    const sights =
      this.#aimed &&
      svg("path", {
        d: "M-99 0H-.6M.6 0H99M0-99V-.6M0 .6V99M-.6 0a.6.6 0 1 0 0-.001",
        class: "board-sights",
      });
    fill(
      this.#preview,
      sights,
      places && piece !== null ? svg("g", { opacity: 0.5 }, this.#game.draw(piece)) : null,
    );
    if (spot) this.#preview.setAttribute("transform", `translate(${spot.x} ${spot.y})`);
  }

  #reset(): void {
    this.#picked = [];
    this.#aim(null);
    this.#mark();
  }

  /** While a choice is half made, a quick second tap is meant. */
  #noteHalfMade(): void {
    this.element.toggleAttribute("data-taps-twice", this.#aimed !== null || this.#picked.length > 0);
  }

  #mark(): void {
    this.#noteHalfMade();
    const at = (picked: string[]) => new Set(this.#following(picked).map(({ path }) => path[picked.length]));
    const [starts, next] = [at([]), at(this.#picked)];
    for (const { name, element } of this.#spots.values()) {
      element.setAttribute("aria-disabled", String(!starts.has(name) && !next.has(name)));
      element.classList.toggle("picked", this.#picked.includes(name));
      element.classList.toggle("ready", this.#picked.length === 0 && starts.has(name));
      element.classList.toggle("target", this.#picked.length > 0 && next.has(name));
    }
  }
}
