// The net graph: what the link and the netcode are doing, and controls that make the link worse.

import type { Room, Stats } from "tickwire";
import { h, setText, svg } from "../dom";
import { iconButton } from "../icons";
import { TRANSPORTS } from "../words";

const SAMPLE_MS = 250;
const HISTORY = 60;
/** Rates are taken over this many samples, so that they can be read. */
const WINDOW = 4;

interface Measure {
  readonly label: string;
  readonly unit: string;
  readonly digits: number;
  /** The least height of the plot, so that noise does not fill it. */
  readonly floor: number;
  readonly realTime?: boolean;
  readonly read: (now: Stats, rate: (counter: keyof Stats) => number) => number;
}

const MEASURES: readonly Measure[] = [
  { label: "RTT", unit: "ms", digits: 0, floor: 50, read: (now) => now.rttMs },
  { label: "Loss", unit: "%", digits: 1, floor: 10, realTime: true, read: (now) => now.loss * 100 },
  { label: "Down", unit: "kB/s", digits: 1, floor: 1, read: (_, rate) => rate("bytesDown") / 1000 },
  { label: "Up", unit: "kB/s", digits: 1, floor: 1, read: (_, rate) => rate("bytesUp") / 1000 },
  {
    label: "Interpolation",
    unit: "ms",
    digits: 0,
    floor: 100,
    realTime: true,
    read: (now) => now.interpolationDelayMs,
  },
  {
    label: "Corrections",
    unit: "/s",
    digits: 0,
    floor: 5,
    realTime: true,
    read: (_, rate) => rate("corrections"),
  },
  {
    label: "Rollbacks",
    unit: "/s",
    digits: 0,
    floor: 5,
    realTime: true,
    read: (_, rate) => rate("rollbacks"),
  },
];

class Plot {
  readonly #value = h("span", { class: "net-value" });
  readonly #line = svg("path");
  readonly #history: number[] = [];
  readonly element: HTMLElement;
  readonly measure: Measure;

  constructor(measure: Measure) {
    this.measure = measure;
    const picture = svg(
      "svg",
      { viewBox: `0 0 ${HISTORY - 1} 20`, preserveAspectRatio: "none", "aria-hidden": "true" },
      this.#line,
    );
    this.element = h(
      "div",
      { class: "net-row", role: "group", "aria-label": measure.label },
      h("span", { class: "dim" }, measure.label),
      picture,
      this.#value,
    );
  }

  add(value: number): void {
    if (this.#history.push(value) > HISTORY) this.#history.shift();
  }

  draw(): void {
    const { floor, digits, unit } = this.measure;
    const top = Math.max(floor, ...this.#history);
    const start = HISTORY - this.#history.length;
    const points = this.#history.map(
      (value, index) => `L${start + index} ${(19.5 - (value / top) * 18).toFixed(1)}`,
    );
    this.#line.setAttribute("d", `M${start} 22${points.join("")}h2V22`);
    setText(this.#value, `${(this.#history.at(-1) ?? 0).toFixed(digits)} ${unit}`);
  }
}

function slider(
  label: string,
  unit: string,
  max: number,
  step: number,
  change: (value: number) => void,
): HTMLElement {
  const input = h("input", { type: "range", min: 0, max, step, value: 0, "aria-label": label });
  const value = h("span", { class: "net-value" }, `0 ${unit}`);
  input.addEventListener("input", () => {
    value.textContent = `${input.value} ${unit}`;
    change(input.valueAsNumber);
  });
  return h("label", { class: "net-row" }, h("span", {}, label), input, value);
}

export class NetGraph {
  readonly element: HTMLElement;
  readonly #room: Room;
  readonly #plots = MEASURES.map((measure) => new Plot(measure));
  readonly #heading = h("h2", { class: "caption" });
  readonly #ghosts = h("input", { type: "checkbox", role: "switch" });
  readonly #realTimeOnly: HTMLElement[];
  readonly #recent: { at: number; stats: Stats }[] = [];
  readonly #timer = setInterval(() => this.#sample(), SAMPLE_MS);

  constructor(room: Room, close: () => void) {
    this.#room = room;
    let link = { rttMs: 0, loss: 0 };
    const worsen = (change: Partial<typeof link>) => room.simulate((link = { ...link, ...change }));
    const loss = slider("Add loss", "%", 30, 1, (percent) => worsen({ loss: percent / 100 }));
    const ghosts = h("label", { class: "net-switch" }, this.#ghosts, "Show the server's positions as ghosts");
    this.#realTimeOnly = [
      loss,
      ghosts,
      ...this.#plots.filter((plot) => plot.measure.realTime).map((plot) => plot.element),
    ];
    this.element = h(
      "section",
      { class: "net", "aria-label": "Net graph", hidden: true },
      h("header", {}, this.#heading, iconButton("close", "Close the net graph", close)),
      ...this.#plots.map((plot) => plot.element),
      h("hr"),
      slider("Add delay", "ms", 500, 10, (rttMs) => worsen({ rttMs })),
      loss,
      ghosts,
    );
  }

  get showsGhosts(): boolean {
    return this.#ghosts.checked;
  }

  /** Returns whether it is now open. */
  toggle(): boolean {
    this.element.hidden = !this.element.hidden;
    this.#draw();
    return !this.element.hidden;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #sample(): void {
    const now = { at: performance.now(), stats: this.#room.stats() };
    const then = this.#recent[0] ?? now;
    if (this.#recent.push(now) > WINDOW) this.#recent.shift();
    const rate = (counter: keyof Stats) =>
      (Math.max(0, now.stats[counter] - then.stats[counter]) * 1000) / Math.max(1, now.at - then.at);
    for (const plot of this.#plots) plot.add(plot.measure.read(now.stats, rate));
    this.#draw();
  }

  #draw(): void {
    if (this.element.hidden) return;
    const { transport, sync } = this.#room;
    setText(this.#heading, TRANSPORTS[transport] + (sync ? ` · ${sync}` : ""));
    for (const element of this.#realTimeOnly) element.hidden = sync === null;
    for (const plot of this.#plots) plot.draw();
  }
}
