// Bytes, the tick's time and corrections over the last half minute.

/** @import { Client, Frame, Live, Rules } from "./types.d.ts" */

import { find, freshPen, make, setChildren, swatch } from "./dom.js";

const SAMPLE_MS = 500;
const SAMPLES = 60;
const COLOURS = ["#4fe08a", "#4a9dff", "#ffd23f", "#ff6fb1", "#35d0e0", "#b48cff", "#ff9248", "#97a3b9"];

/** @typedef {Map<string, number>} Sample */

/** Stacked bars, with the newest figures beside them. */
class Graph {
  /** @type {Sample[]} */
  #samples = [];
  /** In the order in which they first had a value. @type {string[]} */
  #names = [];
  #canvas;
  #legend;
  #digits;

  /**
   * @param {string} figure
   * @param {number} digits
   */
  constructor(figure, digits) {
    this.#canvas = find(`${figure} canvas`, HTMLCanvasElement);
    this.#legend = find(`${figure} ul`, HTMLElement);
    this.#digits = digits;
  }

  /** @param {Sample} sample */
  add(sample) {
    this.#samples = [...this.#samples, sample].slice(-SAMPLES);
    for (const [name, value] of sample) {
      if (value > 0 && !this.#names.includes(name)) this.#names.push(name);
    }
    this.#draw();
    const rows = this.#names.map((name, index) => ({ name, index, value: sample.get(name) ?? 0 }));
    // The dearest come first. They are ranked over the whole graph, so that they do not jump about.
    const total = (/** @type {string} */ name) => this.#samples.reduce((sum, earlier) => sum + (earlier.get(name) ?? 0), 0);
    rows.sort((a, b) => total(b.name) - total(a.name));
    setChildren(this.#legend, rows.filter(({ name }) => sample.has(name)), ({ name, index, value }) =>
      make("li", swatch(COLOURS[index % COLOURS.length]), make("span", name), make("span", value.toFixed(this.#digits))),
    );
  }

  #draw() {
    const pen = freshPen(this.#canvas);
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    const totals = this.#samples.map((sample) => [...sample.values()].reduce((sum, value) => sum + value, 0));
    const top = Math.max(...totals, 10 ** -this.#digits);
    const barWidth = width / SAMPLES;
    for (const [column, sample] of this.#samples.entries()) {
      const x = width - (this.#samples.length - column) * barWidth;
      let y = height;
      for (const [index, name] of this.#names.entries()) {
        const barHeight = ((sample.get(name) ?? 0) / top) * (height - 16);
        y -= barHeight;
        pen.fillStyle = COLOURS[index % COLOURS.length];
        pen.fillRect(x, y, barWidth + 0.5, barHeight);
      }
    }
    pen.fillStyle = "#97a3b9";
    pen.fillText(top.toFixed(this.#digits), 4, 12);
  }
}

/**
 * @param {Sample} sample
 * @param {string} name
 * @param {number} value
 */
function add(sample, name, value) {
  sample.set(name, (sample.get(name) ?? 0) + value);
}

/**
 * @param {Sample} sample
 * @param {number} factor
 */
function scaled(sample, factor) {
  return new Map([...sample].map(([name, value]) => [name, value * factor]));
}

export class Graphs {
  #bytes = new Graph("#bytes", 2);
  #fields = new Graph("#fields", 2);
  #times = new Graph("#times", 0);
  #corrections = new Graph("#corrections", 1);
  #began = performance.now();
  /** These are since then. @type {Sample} */
  #bitsByKind = new Map();
  /** @type {Sample} */
  #bitsByField = new Map();
  #largest = { own: 0, near: 0 };
  /** The match as it was then. @type {Live | null} */
  #before = null;

  /** @param {Frame} frame */
  note({ rules, live, client }) {
    if (rules && client) this.#count(rules, client);
    const elapsedMs = performance.now() - this.#began;
    if (!live || elapsedMs < SAMPLE_MS) return;
    // A pause leaves the graphs standing, to be read.
    if (!live.isPaused) this.#sample(live, elapsedMs);
    this.#began += elapsedMs;
    this.#bitsByKind = new Map();
    this.#bitsByField = new Map();
    this.#largest = { own: 0, near: 0 };
    this.#before = live;
  }

  /**
   * @param {Rules} rules
   * @param {Client} client
   */
  #count({ kinds }, { bits, corrections }) {
    let rest = bits.all - bits.predictedSets;
    for (const [index, { name, fields }] of kinds.entries()) {
      const counted = bits.kinds[index];
      rest -= counted?.all ?? 0;
      add(this.#bitsByKind, name, counted?.all ?? 0);
      for (const [number, field] of fields.entries()) add(this.#bitsByField, `${name}.${field}`, counted?.fields[number] ?? 0);
    }
    add(this.#bitsByKind, "predicted sets", bits.predictedSets);
    add(this.#bitsByKind, "headers, frames", rest);
    this.#largest = { own: Math.max(this.#largest.own, corrections.own), near: Math.max(this.#largest.near, corrections.near) };
  }

  /**
   * @param {Live} live
   * @param {number} elapsedMs
   */
  #sample(live, elapsedMs) {
    // Bytes a millisecond are kB/s.
    this.#bytes.add(scaled(this.#bitsByKind, 1 / 8 / elapsedMs));
    this.#fields.add(scaled(this.#bitsByField, 1 / 8 / elapsedMs));
    this.#corrections.add(scaled(new Map(Object.entries(this.#largest)), 100));
    const before = this.#before;
    if (before?.id !== live.id || live.timedTicks <= before.timedTicks) return;
    const spent = new Map(live.milliseconds.map(([part, time], index) => [part, time - before.milliseconds[index][1]]));
    this.#times.add(scaled(spent, 1000 / (live.timedTicks - before.timedTicks)));
  }
}
