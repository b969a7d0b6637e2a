// What the tests of the real-time games share: joining over a chosen transport, and reading the room.

import type { BrowserContextOptions, Page } from "@playwright/test";
import type { GameTypes, Room, Transport } from "tickwire";

import { expect } from "./harness.ts";

export const TRANSPORTS: readonly Transport[] = ["webtransport", "websocket"];
export const PHONE: BrowserContextOptions = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
export const MARKUP_NAME = "<img src=x onerror=alert(1)>";

/** Runs `read` in a tab that was opened with `debug`, once its match has begun. */
export async function fromRoom<G extends GameTypes, T>(page: Page, read: (room: Room<G>) => T): Promise<T> {
  await page.waitForFunction(() => (window as { room?: Room }).room?.options);
  const room = await page.evaluateHandle(() => (window as unknown as { room: Room<G> }).room);
  return room.evaluate(read);
}

export async function expectTransport(page: Page, transport: Transport): Promise<void> {
  expect(await fromRoom(page, (room) => room.transport)).toBe(transport);
}

/** Waits until the room's clock has run on by this many ticks, so that whatever was sent has taken effect. */
export async function passTicks(page: Page, ticks: number): Promise<void> {
  const tick = () => fromRoom(page, (room) => room.tick);
  const start = await tick();
  await expect.poll(tick, { intervals: [50] }).toBeGreaterThan(start + ticks);
}
