// The page's main flows in Firefox and WebKitGTK, against Tickwire's native client.

import type { EntityBase } from "tickwire";

import { type Client, expect, test } from "./harness.ts";
import { Browser, type BrowserName } from "./webdriver.ts";

const ENTER = "\uE007";
const RIGHT = "\uE014";

/** WebKitGTK has no WebTransport, and must find its way to WebSocket by itself. */
const CASES: { name: BrowserName; serves: boolean; transport: string }[] = [
  { name: "Firefox", serves: true, transport: "WebTransport" },
  { name: "Firefox", serves: false, transport: "WebSocket" },
  { name: "WebKit", serves: true, transport: "WebSocket" },
];

const button = (name: string) => `//button[normalize-space() = "${name}" and not(@disabled)]`;
const point = (name: string) => `//*[@data-point = "${name}" and not(@disabled) and not(@aria-disabled = "true")]`;

function sees(watcher: Client, wanted: (entity: EntityBase & Record<string, unknown>) => boolean) {
  return watcher.next<{ entities: Parameters<typeof wanted>[0][] }>("state", ({ entities }) => entities.some(wanted));
}

for (const { name, serves, transport } of CASES) {
  test.describe(`${name} over ${transport}`, () => {
    const config = `[web]\nwebtransport = ${serves}`;
    let browser: Browser;

    test.beforeAll(async () => {
      browser = new Browser();
      await browser.start(name);
    });

    test.afterAll(() => browser.stop());

    test.afterEach(async () => {
      const info = test.info();
      if (info.status !== info.expectedStatus) await info.attach("page", { body: await browser.screenshot(), contentType: "image/png" });
    });

    test("from the lobby to a win, with chat, a reload and a crash of the server", async ({ serve }) => {
      const server = await serve({ config });
      await browser.goto(server.url({ game: "tictactoe" }));
      await browser.type(`//label[contains(., "Your name")]//input`, "ada");
      await browser.click(button("Quick match"));
      await browser.pollText("transport").toBe(transport);
      const bob = server.client("--game", "tictactoe", "--name", "bob");
      const answer = async (ply: number, move: string) => {
        await bob.next<{ ply: number }>("view", (view) => view.ply === ply);
        bob.send({ command: move });
      };

      await browser.click(point("a1"));
      await answer(1, "b1");
      await browser.type(`//input[@aria-label = "Message"]`, `good luck${ENTER}`);
      expect(await bob.next("chat")).toMatchObject({ name: "ada", text: "good luck" });

      await browser.reload();
      await browser.click(point("b2"));
      await answer(3, "c1");
      await bob.next<{ ply: number }>("view", (view) => view.ply === 4);

      await server.restart("SIGKILL");
      await browser.click(point("c3"));
      await browser.pollText("result").toContain("You win");
    });

    test("a drone is predicted, and fires", async ({ serve }) => {
      const server = await serve({ config });
      await browser.goto(server.url({ game: "drones", room: "sky", name: "ada", debug: true }));
      await browser.pollText("transport").toBe(transport);
      await browser.poll(`room.entities().find(({ kind }) => kind === "drone").predicted`).toBe(true);
      const watcher = server.client("--game", "drones", "--room", "sky", "--name", "bob", "--spectate");
      await browser.holdKey(" ", sees(watcher, ({ kind }) => kind === "bullet"));
    });

    test("fruit falls with the server's checksums", async ({ serve }) => {
      const server = await serve({ config });
      await browser.goto(server.url({ game: "fruit", room: "jar", name: "ada", debug: true }));
      await browser.pollText("transport").toBe(transport);
      const bob = server.client("--game", "fruit", "--room", "jar", "--name", "bob");
      bob.send({ command: { drop: 0.5 } });
      await browser.poll(`room.entities().some(({ kind }) => kind === "fruit")`).toBe(true);
      await browser.poll("room.stats().checksums").toBeGreaterThan(4);
      expect(await browser.evaluate("[room.sync, room.stats().desyncs]")).toEqual(["inputs", 0]);
    });

    test("a cube rolls in 3D", async ({ serve }) => {
      const server = await serve({ config: `${config}\n[games.cubes.options]\ncubes = 25` });
      await browser.goto(server.url({ game: "cubes", room: "floor", name: "ada", debug: true }));
      const own = `room.entities().find(({ seat }) => seat === 0)`;
      await browser.poll(`${own}.predicted`).toBe(true);
      const start = await browser.evaluate<number>(`${own}.x`);
      const watcher = server.client("--game", "cubes", "--room", "floor", "--name", "bob", "--spectate");
      await browser.holdKey(RIGHT, sees(watcher, ({ kind, x }) => kind === "player" && Number(x) > start + 1));
    });
  });
}
