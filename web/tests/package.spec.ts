// The npm package as a developer gets it: packed, installed outside the checkout, and used as the manual says.

import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import type { Page } from "@playwright/test";
import { buildSync } from "esbuild";
import type * as api from "tickwire";
import { createServer } from "vite";

import { expect, type Server, test, tickwire } from "./harness.ts";

declare const library: typeof api;
declare const replay: api.Replay;

const inCheckout = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
const manual = readFileSync(inCheckout("docs/browser.md"), "utf8");
const example = (language: string) => manual.split(`\`\`\`${language}\n`)[1].split("```")[0];

let folder: string;
const inProject = (file: string) => path.join(folder, file);
const run = (program: string, ...args: string[]) => execFileSync(program, args, { cwd: folder, encoding: "utf8" });

test.beforeAll(() => {
  folder = mkdtempSync(path.join(tmpdir(), "tickwire-package-"));
  writeFileSync(inProject("package.json"), "{}");
  const tarball = run("npm", "pack", "--silent", inCheckout("web/package")).trim();
  run("npm", "install", "--offline", "--no-audit", `./${tarball}`);
  mkdirSync(inProject("site"));
  writeFileSync(inProject("drones.ts"), tickwire("types", "--game", "drones"));
  writeFileSync(inProject("main.ts"), example("ts"));
  writeFileSync(inProject("site/index.html"), example("html"));
  writeFileSync(inProject("bare.js"), `import * as library from "tickwire"; window.library = library;`);
  writeFileSync(inProject("site/bare.html"), `<script type="module" src="bare.js"></script>`);
  buildSync({ absWorkingDir: folder, entryPoints: ["main.ts", "bare.js"], bundle: true, format: "esm", outdir: "site" });
  copyFileSync(inProject("node_modules/tickwire/dist/tickwire_bg.wasm"), inProject("site/tickwire_bg.wasm"));
});

test.afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("the manual's example checks against the package's and the generated types", () => {
  const flags = "--strict --noEmit --target es2022 --module esnext --moduleResolution bundler".split(" ");
  expect(run(inCheckout("web/node_modules/.bin/tsc"), ...flags, "main.ts")).toBe("");
});

const SMALL_ARENA = "[games.drones.options]\nseats = 8";

async function expectFlightAndFire(page: Page, server: Server): Promise<void> {
  const firstRedPixel = () =>
    page.evaluate(() => {
      const { data } = document.querySelector("canvas")!.getContext("2d")!.getImageData(0, 0, 600, 600);
      return new Uint32Array(data.buffer).indexOf(0xff0000ff);
    });
  await expect.poll(firstRedPixel).toBeGreaterThan(0);
  const start = await firstRedPixel();
  await expect.poll(firstRedPixel).not.toBe(start);

  const watcher = server.client("--game", "drones", "--name", "bob");
  await page.keyboard.down("Space");
  await watcher.next<{ entities: api.EntityBase[] }>("state", ({ entities }) =>
    entities.some(({ kind, seat }) => kind === "bullet" && seat === 0),
  );
}

test("the manual's example flies a drone and fires", async ({ serve, tab }) => {
  const server = await serve({ page: inProject("site"), config: SMALL_ARENA });
  await expectFlightAndFire(await tab(server), server);
});

test("it does so under Vite's development server too", async ({ serve, tab }) => {
  const vite = await createServer({ root: folder, logLevel: "warn", server: { host: "127.0.0.1", port: 0 } });
  try {
    writeFileSync(inProject("index.html"), example("html").replace("main.js", "vite.ts"));
    await vite.listen();
    const { origin } = new URL(vite.resolvedUrls!.local[0]);
    const server = await serve({ config: `${SMALL_ARENA}\n[web]\norigins = ["${origin}"]` });
    writeFileSync(inProject("vite.ts"), example("ts").replace("connect()", `connect("${server.url()}")`));
    await expectFlightAndFire(await tab(origin), server);
  } finally {
    await vite.close();
  }
});

test.describe("in Node", () => {
  const [major] = process.versions.node.split(".").map(Number);
  const WITH_WEBSOCKET = major < 22 ? "--experimental-websocket" : "--no-warnings";
  const WITHOUT_WEBSOCKET = "--no-experimental-websocket";

  async function node(flag: string, script: string, server: Server): Promise<string> {
    writeFileSync(inProject("bot.mjs"), script);
    const options = { cwd: folder, timeout: 60_000 };
    return (await promisify(execFile)(process.execPath, [flag, "bot.mjs", server.url()], options)).stdout;
  }

  const bot = () => manual.split("### In Node")[1].split("```js\n")[1].split("```")[0];

  test("the manual's bot plays a game to its end, and exits", async ({ serve }) => {
    expect(await node(WITH_WEBSOCKET, bot(), await serve())).toMatch(/^(line|full|draw)/);
  });

  test("a module with a game's rules loads and predicts", async ({ serve }) => {
    cpSync(inCheckout("examples/brawler/page/generated"), inProject("generated"), { recursive: true });
    writeFileSync(inProject("generated/package.json"), `{"type": "module"}`);
    const script = `
      import { setTimeout } from "node:timers/promises";
      import { connect } from "tickwire";
      const rules = { load: () => import("./generated/rules.js") };
      const room = await (await connect(process.argv[2])).join({ game: "brawler", name: "ada", rules });
      while (!room.entities().some(({ kind, predicted }) => kind === "hero" && predicted)) await setTimeout(16);
      console.log(room.transport);
      room.leave();`;
    expect(await node(WITH_WEBSOCKET, script, await serve({ program: "brawler" }))).toBe("websocket\n");
  });

  test("a Node without WebSocket is told what to do", async ({ serve }) => {
    await expect(node(WITHOUT_WEBSOCKET, bot(), await serve())).rejects.toThrow("--experimental-websocket");
  });
});

test.describe("a replay", () => {
  let page: Page;

  test.beforeEach(async ({ serve, tab }) => {
    page = await tab(`${(await serve({ page: inProject("site") })).url()}bare.html`);
  });

  function record(game: string, ticks: number): Buffer {
    tickwire("determinism", "--game", game, "--ticks", `${ticks}`, "--record", inProject("match.twm"));
    return readFileSync(inProject("match.twm"));
  }

  const open = (file: Buffer) =>
    page.evaluate(async (text) => {
      const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
      Object.assign(window, { replay: await library.openReplay(bytes) });
    }, file.toString("base64"));

  test("seeks, and plays to its end", async () => {
    await open(record("drones", 600));
    const at = (seconds: number) => page.evaluate((to) => (replay.seek(to), replay.entities()), seconds);
    const middle = await at(4);
    expect(middle.some(({ kind }) => kind === "drone")).toBe(true);
    expect(await at(9)).not.toEqual(middle);
    expect(await at(4)).toEqual(middle);

    await page.evaluate(() => Object.assign(replay, { speed: 8 }).play());
    await page.waitForFunction(() => !replay.playing);
    const end = await page.evaluate(() => ({ ...replay }));
    expect(end.duration).toBeGreaterThan(9);
    expect(end.position).toBe(end.duration);
    expect(end.players.length).toBeGreaterThan(1);
  });

  test("of a board game shows its views, and its result only at the end", async () => {
    await open(record("tictactoe", 40));
    const at = (seconds: number) => page.evaluate((to) => (replay.seek(to), { ...replay }), seconds);
    expect(await at(Infinity)).toMatchObject({ result: { reason: expect.any(String) }, view: { result: {} } });
    expect(await at(0)).toMatchObject({ result: null, view: { ply: 0 } });
  });

  test("plays a torn file, and says what is wrong with a foreign one", async () => {
    const file = readFileSync(inCheckout("cli/tests/fixtures/v1-fruit.twm"));
    await open(file.subarray(0, file.length - 500));
    expect(await page.evaluate(() => [replay.torn, replay.entities().length > 0])).toEqual([true, true]);
    await expect(open(Buffer.from("<html>"))).rejects.toThrow("TickwireError: it is not a Tickwire match file");
  });
});
