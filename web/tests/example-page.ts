// An example's page, built by its own script in a temporary folder.

import { execSync } from "node:child_process";
import { cpSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { type ServerOptions, test } from "./harness.ts";

const inCheckout = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));

/** Builds the page before this file's tests. The function gives the options that run the example's binary with it. */
export function examplePage(example: string): (...args: string[]) => ServerOptions {
  let folder: string;

  test.beforeAll(() => {
    folder = mkdtempSync(path.join(tmpdir(), `tickwire-${example}-`));
    const filter = (file: string) => !["node_modules", "site"].includes(path.basename(file));
    cpSync(inCheckout(`examples/${example}/page`), folder, { recursive: true, filter });
    symlinkSync(inCheckout("web/node_modules"), path.join(folder, "node_modules"), "junction");
    execSync("npm run --silent build", { cwd: folder, stdio: "pipe" });
  });

  test.afterAll(() => rmSync(folder, { recursive: true, force: true }));

  return (...args) => ({ program: example, page: path.join(folder, "site"), args });
}
