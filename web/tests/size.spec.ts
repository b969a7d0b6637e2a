// What Chromium downloads for the lobby and for each game, against the budgets.

import { gzipSync } from "node:zlib";

import { CUBES, GAME, LOBBY } from "../scripts/budgets.js";
import { expect, test } from "./harness.ts";

for (const game of [undefined, "drones", "fruit", "cubes", "tictactoe", "gomoku", "xiangqi"]) {
  test(`${game ?? "the lobby"} loads within its budget`, async ({ serve, page }) => {
    const server = await serve();
    const sizes = new Map<string, Promise<number>>();
    // From here the body is fetched again, since Chromium keeps none of a streamed wasm module.
    const size = async (url: string) => gzipSync(await (await fetch(url)).arrayBuffer()).length;
    page.on("request", (request) => {
      if (request.url().startsWith(server.url())) sizes.set(request.url(), size(request.url()));
    });
    const rival = game && server.client("--game", game, "--name", "bob");
    if (rival) await rival.next("joined");
    await page.goto(server.url({ game, name: game && "ada", debug: true }));
    if (game) await page.waitForFunction(() => (window as { room?: { options: unknown } }).room?.options);
    await page.waitForLoadState("networkidle");

    const total = (await Promise.all(sizes.values())).reduce((sum, bytes) => sum + bytes, 0);
    console.log(`${game ?? "the lobby"}: ${Math.ceil(total / 1000)} kB gzipped`);
    expect([...sizes.keys()].filter((url) => url.endsWith(".wasm"))).toHaveLength(game ? 1 : 0);
    expect([...sizes.keys()].some((url) => url.includes("/assets/cubes"))).toBe(game === "cubes");
    expect(total).toBeLessThanOrEqual(game === "cubes" ? CUBES : game ? GAME : LOBBY);
  });
}
