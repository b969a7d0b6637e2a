// The page's one audio output, and the switch that mutes it.

import { fill } from "../dom";
import { icon, iconButton } from "../icons";
import { stored } from "../storage";

let context: AudioContext | null = null;
let muted = stored.muted.get() !== null;

export function audio(): AudioContext | null {
  return !muted && context?.state === "running" ? context : null;
}

/** Browsers allow sound only after a gesture. Listens for one until `signal` aborts. */
export function allowSound(signal: AbortSignal): void {
  const wake = () => {
    if (muted || !("AudioContext" in window)) return;
    context ??= new AudioContext();
    if (context.state !== "running") context.resume().catch(() => undefined);
  };
  if ((navigator as Partial<Navigator>).userActivation?.hasBeenActive) wake();
  for (const type of ["pointerup", "click", "keydown"])
    addEventListener(type, wake, { capture: true, signal });
}

export function muteButton(): HTMLButtonElement {
  const element = iconButton("sound", "Mute", () => {
    muted = !muted;
    stored.muted.set(muted ? "1" : null);
    show();
  });
  function show(): void {
    element.setAttribute("aria-pressed", String(muted));
    fill(element, icon(muted ? "muted" : "sound"));
  }
  show();
  return element;
}
