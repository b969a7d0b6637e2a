// Builds elements. A string child is always a text node, so nothing that a user wrote is parsed as markup.

export type Child = Node | string | null | false;

/** A function under `onclick` listens for `click`. `true` sets an empty attribute, and `false` sets none. */
type Attributes = Readonly<Record<string, string | number | boolean | ((event: never) => void)>>;

function build<E extends Element>(element: E, attributes: Attributes, children: readonly Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value as EventListener);
    else if (value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  fill(element, ...children);
  return element;
}

export function h<T extends keyof HTMLElementTagNameMap>(
  tag: T,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[T] {
  return build(document.createElement(tag), attributes, children);
}

export function svg<T extends keyof SVGElementTagNameMap>(
  tag: T,
  attributes: Attributes = {},
  ...children: Child[]
): SVGElementTagNameMap[T] {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== null && child !== false));
}

/** Writes only a change, so that it can be called on every frame and on live regions. */
export function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

/** `look` is a list of classes from theme.css. */
export function button(label: string, onclick: () => void, look = ""): HTMLButtonElement {
  return h("button", { type: "button", class: `button ${look}`, onclick }, label);
}

export function field(label: string, control: HTMLElement): HTMLLabelElement {
  return h("label", { class: "field" }, h("span", { class: "caption" }, label), control);
}
