// The guide's page, built by its own script and served by the example's own binary.

import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import type { Page } from "@playwright/test";

import { expect, test } from "./harness.ts";

const inCheckout = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));
let folder: string;

const OWN_MALLET = [0xff, 0x30, 0x30, 0xff];
const PUCK = [0x10, 0x15, 0x1f, 0xff];
const TABLE = [0xe8, 0xf1, 0xfa, 0xff];

function colourAt(page: Page, x: number, y: number): Promise<number[]> {
  return page.evaluate(
    (at) => [...document.querySelector("canvas")!.getContext("2d")!.getImageData(at.x, at.y, 1, 1).data],
    { x, y },
  );
}

test.beforeAll(() => {
  folder = mkdtempSync(path.join(tmpdir(), "tickwire-air-hockey-"));
  const filter = (file: string) => !["node_modules", "site"].includes(path.basename(file));
  cpSync(inCheckout("examples/air-hockey/page"), folder, { recursive: true, filter });
  symlinkSync(inCheckout("web/node_modules"), path.join(folder, "node_modules"), "junction");
  execSync("npm run --silent build", { cwd: folder, stdio: "pipe" });
});

test.afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("two players meet, and the pointer drives a mallet into the puck", async ({ serve, tab }) => {
  const server = await serve({ program: "air-hockey", args: ["--page", path.join(folder, "site")] });
  const page = await tab(server);
  await expect(page.getByRole("status")).toHaveText("Waiting for an opponent");
  const bob = server.client("--game", "air-hockey", "--name", "bob");
  await expect(page.getByRole("status")).toHaveText("0 : 0");

  // Where the puck lies at the start.
  await page.locator("canvas").hover({ position: { x: 240, y: 200 } });
  await bob.next<{ entities: { kind: string; x: number }[] }>("state", ({ entities }) =>
    entities.some(({ kind, x }) => kind === "puck" && x > -3),
  );
  await expect.poll(() => colourAt(page, 240, 200)).toEqual(OWN_MALLET);
});

test("the page predicts the mallet and the puck, with no answer from the server", async ({ serve, tab }) => {
  const server = await serve({ program: "air-hockey", args: ["--page", path.join(folder, "site")] });
  const page = await tab(server);
  await expect(page.getByRole("status")).toHaveText("Waiting for an opponent");
  server.client("--game", "air-hockey", "--name", "bob");
  await expect(page.getByRole("status")).toHaveText("0 : 0");
  // The mallet waits just behind the puck.
  await page.locator("canvas").hover({ position: { x: 180, y: 200 } });
  await expect.poll(() => colourAt(page, 200, 200)).toEqual(OWN_MALLET);
  expect(await colourAt(page, 256, 200)).toEqual(PUCK);

  process.kill(server.pid!, "SIGSTOP");
  await page.locator("canvas").hover({ position: { x: 210, y: 200 } });
  await expect.poll(() => colourAt(page, 230, 200)).toEqual(OWN_MALLET);
  await expect.poll(() => colourAt(page, 256, 200)).toEqual(TABLE);
});
