// Keeps the second half of a double tap from working whatever the first half has put under the finger.

const DOUBLE_TAP_MS = 450;
const FINGER_PIXELS = 24;
/** Fields, and the controls that ask for a second tap. */
const TAKES_TWO = "input, select, summary, [data-taps-twice]";

export function ignoreDoubleTaps(screen: HTMLElement): void {
  let last: MouseEvent | null = null;
  let isTouch = false;
  const followsLast = ({ timeStamp, clientX, clientY }: MouseEvent) =>
    last !== null &&
    timeStamp - last.timeStamp < DOUBLE_TAP_MS &&
    Math.hypot(clientX - last.clientX, clientY - last.clientY) < FINGER_PIXELS;

  screen.addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"), { capture: true });
  screen.addEventListener(
    "click",
    (event) => {
      // A key's click has no count, and a mouse counts its own clicks.
      if (event.detail === 0) return;
      const isSecond = followsLast(event) && (isTouch || event.detail > 1);
      if (isSecond && !(event.target instanceof Element && event.target.closest(TAKES_TWO))) {
        event.stopPropagation();
        event.preventDefault();
      } else {
        last = event;
      }
    },
    { capture: true },
  );
}
