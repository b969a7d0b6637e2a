// Plays any game by its input's schema: keys for each field, and a slider or a box for what it rests at.

/** @import { Action, Client, Control, Rules } from "./types.d.ts" */

import { find, make, setChildren } from "./dom.js";

/** For each number in turn: the key for its least, and that for its most. */
const KEY_PAIRS = [
  ["ArrowLeft", "ArrowRight"],
  ["ArrowDown", "ArrowUp"],
  ["KeyA", "KeyD"],
  ["KeyS", "KeyW"],
  ["KeyQ", "KeyE"],
];
const BUTTONS = ["Space", "KeyF", "KeyG", "KeyR", "KeyC", "KeyV", "KeyX", "KeyZ"];
/** A positive turn is to the left, and a positive z towards the viewer. */
const REVERSED = ["turn", "z"];
/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowDown: "↓", ArrowUp: "↑" };

/** @typedef {Control & { keys: string[] }} Binding */

/**
 * @param {readonly Control[]} controls
 * @returns {Binding[]}
 */
function bind(controls) {
  const pairs = [...KEY_PAIRS];
  const buttons = [...BUTTONS];
  return controls.map((control) => {
    if (control.type === "angle") return { ...control, keys: [] };
    if (control.type === "flag") return { ...control, keys: buttons.splice(0, 1) };
    const pair = pairs.shift() ?? [];
    return { ...control, keys: REVERSED.includes(control.name) ? pair.toReversed() : pair };
  });
}

/** @param {Binding} binding */
function makeRow({ name, type, min, max, neutral, keys }) {
  const input = make("input");
  input.name = name;
  if (type === "flag") Object.assign(input, { type: "checkbox", checked: neutral });
  else Object.assign(input, { type: "range", min, max, step: type === "integer" ? 1 : "any", value: neutral });
  input.disabled = type === "angle";
  const shown = keys.map((key) => make("kbd", KEY_NAMES[key] ?? key.replace("Key", "")));
  return make("label", make("span", name), make("span", ...shown, type === "angle" ? "pointer" : ""), input);
}

export class Controls {
  #rows = find("#controls", HTMLElement);
  #legal = find("#legal", HTMLElement);
  /** @type {Binding[]} */
  #bindings = [];
  /** @type {Set<string>} */
  #held = new Set();
  /** Those pressed since the last input was read, which may be up again. @type {Set<string>} */
  #pressed = new Set();
  #act;

  /** @param {(action: Action) => void} act */
  constructor(act) {
    this.#act = act;
    addEventListener("keydown", (event) => this.#press(event));
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    addEventListener("blur", () => this.#held.clear());
    const form = find("#command", HTMLFormElement);
    const text = find("#command input", HTMLInputElement);
    text.oninput = () => text.setCustomValidity("");
    form.onsubmit = (event) => {
      event.preventDefault();
      try {
        act({ command: JSON.parse(text.value) });
      } catch (error) {
        text.setCustomValidity(`That is not JSON: ${error instanceof Error ? error.message : ""}`);
        text.reportValidity();
      }
    };
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const isInForm = event.target instanceof Element && event.target.matches("input, select, button:focus-visible");
    const isBound = this.#bindings.some(({ keys }) => keys.includes(event.code));
    if (isInForm || !isBound || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.#held.add(event.code);
    this.#pressed.add(event.code);
  }

  /**
   * @param {Rules} rules
   * @param {Client | null} client
   */
  show(rules, client) {
    this.#bindings = bind(rules.input);
    setChildren(this.#rows, this.#bindings, makeRow);
    const legal = client?.view?.legal;
    setChildren(this.#legal, Array.isArray(legal) ? legal : [], (/** @type {unknown} */ command) => {
      const button = make("button", typeof command === "string" ? command : JSON.stringify(command));
      button.onclick = () => this.#act({ command });
      return button;
    });
  }

  /**
   * @param {number | null} aim
   * @returns {Record<string, number | boolean>}
   */
  read(aim) {
    const inputs = this.#rows.querySelectorAll("input");
    /** @param {string} key */
    const isDown = (key) => this.#held.has(key) || this.#pressed.has(key);
    const values = this.#bindings.map(({ name, type, min, max, keys }, index) => {
      const input = inputs[index];
      if (type === "flag") return [name, input.checked !== keys.some(isDown)];
      if (type === "angle" && aim !== null) input.valueAsNumber = aim;
      const [less, more] = keys.map(isDown);
      if (less === more) return [name, input.valueAsNumber];
      return [name, less ? min : max];
    });
    this.#pressed.clear();
    return Object.fromEntries(values);
  }
}
