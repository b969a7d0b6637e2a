// How the browser tests run: one at a time, in the machine's own Chromium.

import { defineConfig } from "@playwright/test";

import { launchOptions } from "./tests/chromium.ts";

export default defineConfig({
  testDir: "tests",
  // Playwright empties this folder at each start, so runs that overlap need one each.
  outputDir: process.env.TICKWIRE_RESULTS ?? "test-results",
  // Real-time games starve each other of CPU.
  workers: 1,
  timeout: 90_000,
  expect: { timeout: 15_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: "list",
  use: { launchOptions: launchOptions(), actionTimeout: 15_000, screenshot: "only-on-failure" },
});
