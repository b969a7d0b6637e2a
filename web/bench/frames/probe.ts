// Records each frame that the real page draws: its time, its cost, and where its drones are.

import type { Page } from "@playwright/test";
import type { Room } from "tickwire";

import type { Drones } from "../../page/src/games/drones/types.ts";
import type { Query, Server } from "../../tests/harness.ts";

const SECONDS = Number(process.env.TICKWIRE_SECONDS ?? 30);
/** The time that the clock estimates get to follow a change of link. */
const SETTLE_MS = 4000;

export type Debugged = { room: Room<Drones> };

export interface Sighting {
  readonly id: number;
  readonly x: number;
  readonly y: number;
  readonly vx: number;
  readonly vy: number;
}

export interface Frame {
  /** In milliseconds. */
  readonly time: number;
  /** All netcode and simulation since the frame before, with the packets that came in between. */
  readonly busyMs: number;
  /** The other players' drones as they were drawn, and as the newest snapshot has them. */
  readonly drawn: readonly Sighting[];
  readonly raw: readonly Sighting[];
}

/** Joins a room on a page that is cross-origin isolated, where the timer steps by 5 µs and not by 100. */
export async function join(page: Page, server: Server, query: Query): Promise<void> {
  const url = server.url({ ...query, name: "probe", debug: true });
  const isolation = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
  await page.setViewportSize({ width: 1280, height: 800 });
  // A page that Playwright serves has no address, so Chromium does not take it for a local one.
  await page.context().grantPermissions(["local-network-access"]);
  await page.route(url, async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, headers: { ...response.headers(), ...isolation } });
  });
  await page.goto(url);
  await page.waitForFunction(() => (window as Partial<Debugged>).room?.options);
  await page.unrouteAll();
  const [isolated, transport] = await page.evaluate(
    () => [crossOriginIsolated, (window as unknown as Debugged).room.transport] as const,
  );
  if (!isolated) throw new Error("the page is not cross-origin isolated, so its timer is too coarse");
  if (transport !== "webtransport") throw new Error(`the page fell back to ${transport}`);
}

export async function setLink(page: Page, link: { rttMs: number; loss: number }, settleMs = SETTLE_MS): Promise<void> {
  await page.evaluate((link) => (window as unknown as Debugged).room.simulate(link), link);
  await page.waitForTimeout(settleMs);
}

/** With `withRaw` it also reads the newest snapshot, whose cost it takes off the frame's. */
export async function record(page: Page, withRaw = false): Promise<Frame[]> {
  const json = await page.evaluate(
    async ([seconds, withRaw]) => {
      const { room } = window as unknown as Debugged;
      const { entities } = room;
      const others = (all: ReturnType<typeof entities>) =>
        all
          .filter((entity) => entity.kind === "drone")
          .filter(({ seat }) => seat !== room.seat)
          .map(({ id, x, y, vx, vy }) => ({ id, x, y, vx, vy }));
      const frames: Frame[] = [];
      let counted = room.stats().busyMs;
      // The view makes this call once per frame, so what it returns is what the player sees.
      room.entities = (options) => {
        const time = performance.now();
        const drawn = entities.call(room, options);
        const busyMs = room.stats().busyMs - counted;
        frames.push({ time, busyMs, drawn: others(drawn), raw: withRaw ? others(room.serverEntities()) : [] });
        counted = withRaw ? room.stats().busyMs : counted + busyMs;
        return drawn;
      };
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
      room.entities = entities;
      if (room.status.state !== "connected" || room.stats().reconnects > 0)
        throw new Error("the connection did not hold");
      // Playwright's own serialiser takes minutes over this many objects.
      return JSON.stringify(frames);
    },
    [SECONDS, withRaw] as const,
  );
  const frames: Frame[] = JSON.parse(json);
  if (frames.length < SECONDS) throw new Error(`the page drew only ${frames.length} frames in ${SECONDS} s`);
  return frames;
}
