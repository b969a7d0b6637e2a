// What the page's screens are, and what they may ask of the page.

import type { Place, Ticket } from "./address";
import { type Child, h } from "./dom";
import { wordmark } from "./icons";

export interface Screen {
  readonly title: string;
  readonly element: HTMLElement;
  /** Called once the element is in the document. */
  shown?(): void;
  /** Offers a file that was dropped on the page. */
  open?(file: File): void;
  close?(): void;
}

export interface Navigation {
  go(place: Place): void;
  /** Shows the room once it is joined. After a refusal it rejects, and the screen stays as it is. */
  enter(ticket: Ticket): Promise<void>;
  replay(file: File): void;
}

/** The frame of a screen that holds one card. */
export function cardPage(...children: Child[]): HTMLElement {
  return h("main", { class: "card-page" }, wordmark(), h("div", { class: "card" }, ...children));
}

export function messageScreen(title: string, ...children: Child[]): Screen {
  return {
    title,
    element: cardPage(h("div", { class: "card-body centred" }, h("h1", {}, title), ...children)),
  };
}
