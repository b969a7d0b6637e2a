// `cargo xtask templates` runs these. They build whole games, and so are kept apart from the other tests.

import { defineConfig } from "@playwright/test";

import tests from "../../playwright.config.ts";

export default defineConfig(tests, {
  testDir: ".",
  testMatch: "*.slow.ts",
  outputDir: process.env.TICKWIRE_RESULTS ?? "../../test-results/templates",
  timeout: 1_500_000,
});
