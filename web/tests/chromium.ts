// Finds the machine's Chromium, and keeps it from calling home.

import { existsSync } from "node:fs";
import path from "node:path";

import type { LaunchOptions } from "@playwright/test";

export function launchOptions(): LaunchOptions {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find((file) => existsSync(file));
  if (!executablePath) throw new Error("there is no `chromium` on PATH; install it, or name its path in CHROMIUM");
  return {
    executablePath,
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"],
  };
}
