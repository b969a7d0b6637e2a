// The keys that a player holds, leaving out those that are meant for the page's own controls.

function isForControl(target: EventTarget | null): boolean {
  return target instanceof HTMLElement && (target.isContentEditable || target.matches("input, textarea, select"));
}

export class Keys<Action extends string> {
  readonly #held = new Map<string, Action>();

  /**
   * `bindings` is by `KeyboardEvent.code`, so that WASD is in one place on every layout. `changed` is
   * called for each release, and with its action for each press.
   */
  constructor(bindings: Readonly<Record<string, Action>>, signal: AbortSignal, changed: (pressed?: Action) => void) {
    const press = (event: KeyboardEvent) => {
      const action = bindings[event.code];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if (isForControl(event.target)) return;
      event.preventDefault();
      if (this.#held.has(event.code)) return;
      this.#held.set(event.code, action);
      changed(action);
    };
    const release = (event: KeyboardEvent) => {
      // macOS reports no release of a key that goes up while Command is down.
      if (event.key === "Meta") releaseAll();
      if (!this.#held.delete(event.code)) return;
      // Firefox would click a focused button as Space goes up.
      event.preventDefault();
      changed();
    };
    const releaseAll = () => {
      if (this.#held.size === 0) return;
      this.#held.clear();
      changed();
    };
    addEventListener("keydown", press, { signal });
    addEventListener("keyup", release, { signal });
    addEventListener("blur", releaseAll, { signal });
    addEventListener("contextmenu", releaseAll, { signal });
    document.addEventListener("visibilitychange", releaseAll, { signal });
  }

  holds(action: Action): boolean {
    return [...this.#held.values()].includes(action);
  }

  /** 1 or −1 while just one of the two is held, and otherwise 0. */
  axis(positive: Action, negative: Action): number {
    return Number(this.holds(positive)) - Number(this.holds(negative));
  }
}
