// Runs the transport measurements with the tests' harness. From the web folder:
//
//   TICKWIRE_BIN=../target/release/tickwire npx playwright test -c bench/transport
//
// CLIENTS (32), MEASURE_SECONDS (15), ROUNDS (3) and FROZEN_SECONDS (60) change the run. `-g cost` picks one part.

import { defineConfig } from "@playwright/test";

import tests from "../../playwright.config.ts";

export default defineConfig(tests, {
  testDir: ".",
  testMatch: "*.bench.ts",
  outputDir: process.env.TICKWIRE_RESULTS ?? "../../test-results",
  timeout: 1_800_000,
});
