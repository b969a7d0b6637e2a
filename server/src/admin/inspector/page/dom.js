// The few ways in which the page writes to its document. All that comes from a game or a player is set as text.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {...(Node | string)} children
 */
export function make(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {string} colour */
export function swatch(colour) {
  const square = make("span");
  square.className = "swatch";
  square.style.background = colour;
  return square;
}

/**
 * Leaves equal text alone, so that it can be selected.
 * @param {Element} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {WeakMap<Element, string>} */
const shown = new WeakMap();

/**
 * Gives an element a child for each item, unless it shows these items already.
 * @template T
 * @param {Element} element
 * @param {readonly T[]} items
 * @param {(item: T) => Node} child
 */
export function setChildren(element, items, child) {
  const key = JSON.stringify(items);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  element.replaceChildren(...items.map(child));
}

/**
 * @param {HTMLSelectElement} select
 * @param {readonly (readonly [value: string, label: string])[]} options
 * @param {string} chosen
 */
export function setOptions(select, options, chosen) {
  // A list that is open would close.
  if (select.matches(":focus") && select.value === chosen && select.length > 1) return;
  setChildren(select, options, ([value, label]) => new Option(label, value));
  select.value = chosen;
}

/**
 * @param {Element} table
 * @param {readonly string[][]} rows
 */
export function setRows(table, rows) {
  setChildren(table, rows, (row) => make("tr", ...row.map((cell) => make("td", cell))));
}

/**
 * Clears a canvas, and returns a pen that draws on it in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function freshPen(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}
