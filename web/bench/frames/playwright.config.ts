// Measures frames in Chromium: `TICKWIRE_BIN=FILE npx playwright test -c bench/frames`, from web/.
// TICKWIRE_SECONDS is the length of each measurement (30). A missed target fails the run.
// The brawler's needs its binary beside FILE, and its rules from `cargo xtask browser`.

import { defineConfig } from "@playwright/test";

import tests from "../../playwright.config.ts";

export default defineConfig(tests, {
  testDir: ".",
  testMatch: "*.bench.ts",
  outputDir: process.env.TICKWIRE_RESULTS ?? "../../test-results/frames",
  timeout: 900_000,
});
