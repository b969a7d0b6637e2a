// Builds the npm package into web/package/dist, and checks that its wasm has no physics engine in it.

import { execSync } from "node:child_process";
import { copyFileSync, cpSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";

process.chdir(fileURLToPath(new URL("../package", import.meta.url)));

// A crate that can panic leaves the paths of its source files in the binary.
const hasRapier = (wasm) => wasm.includes("rapier2d");
const wasm = readFileSync("src/wasm/tickwire_bg.wasm");
if (hasRapier(wasm)) throw new Error("the package's wasm has Rapier in it; see `cargo tree -p tickwire-web`");
if (!hasRapier(readFileSync("../page/src/generated/games_bg.wasm"))) {
  throw new Error("the check for Rapier is blind: it finds none in the games' wasm either");
}

rmSync("dist", { recursive: true, force: true });
await build({
  absWorkingDir: process.cwd(),
  entryPoints: ["src/index.ts"],
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2022",
});
copyFileSync("src/wasm/tickwire_bg.wasm", "dist/tickwire_bg.wasm");
cpSync("src/wasm/tickwire.d.ts", "dist/wasm/tickwire.d.ts");
for (const licence of ["LICENSE-APACHE", "LICENSE-MIT"]) copyFileSync(`../../${licence}`, `dist/${licence}`);
execSync("tsc", { stdio: "inherit" });
console.log(`the package's wasm: ${Math.ceil(gzipSync(wasm).length / 1000)} kB gzipped, without Rapier`);
