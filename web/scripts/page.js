// Bundles the page and checks its size. `npm run page -- DIR` writes to DIR in place of web/dist, and
// `--no-budgets` is for modules that were built quickly.

import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";

import { build } from "esbuild";

import { CUBES, GAME, LOBBY } from "./budgets.js";

const web = fileURLToPath(new URL("..", import.meta.url));
const page = path.join(web, "page");
const { values: flags, positionals: [folder] } = parseArgs({ options: { "no-budgets": { type: "boolean" } }, allowPositionals: true });
const out = folder ? path.resolve(process.env.INIT_CWD ?? "", folder) : path.join(web, "dist");

/** A `src` or `href` in index.html that is a relative path, and so a file to bundle. */
const REFERENCE = /(?<=\s(?:src|href)=")(?![a-z]+:|[/#?])[^"]+\.\w+(?=")/g;
const ASSETS = [".wasm", ".svg", ".png", ".webp", ".ico", ".woff2"];

/** wasm-bindgen names its binary with `new URL(…, import.meta.url)`, which esbuild does not follow. */
const wasmUrls = {
  name: "wasm-urls",
  setup(bundler) {
    bundler.onLoad({ filter: /\.js$/ }, ({ path: file }) => {
      const source = readFileSync(file, "utf8");
      const [call, wasm] = /new URL\(['"]([^'"]+\.wasm)['"], import\.meta\.url\)/.exec(source) ?? [];
      if (!call) return undefined;
      return { contents: `${source.replace(call, "new URL(wasmPath, import.meta.url)")}\nimport wasmPath from "./${wasm}";` };
    });
  },
};

/** The page's files by path, the paths of those that load before any game does, and each game's own. */
async function bundle() {
  const html = readFileSync(path.join(page, "index.html"), "utf8");
  const { metafile, outputFiles } = await build({
    absWorkingDir: page,
    entryPoints: [...new Set(html.match(REFERENCE))].map((file) => path.join(page, file)),
    outdir: "assets",
    entryNames: "[name]-[hash]",
    chunkNames: "[name]-[hash]",
    assetNames: "[name]-[hash]",
    loader: Object.fromEntries(ASSETS.map((ending) => [ending, ending === ".wasm" ? "file" : "copy"])),
    bundle: true,
    splitting: true,
    format: "esm",
    target: "es2022",
    minify: true,
    metafile: true,
    write: false,
    plugins: [wasmUrls],
  });
  const { outputs } = metafile;
  const load = (file, loaded) => {
    if (loaded.has(file) || !outputs[file]) return loaded;
    loaded.add(file);
    if (loaded === lobby) load(outputs[file].cssBundle, loaded);
    for (const { kind, path: next } of outputs[file].imports) if (kind !== "dynamic-import") load(next, loaded);
    return loaded;
  };
  const lobby = new Set(["index.html"]);
  const named = new Set();
  const linked = html.replace(REFERENCE, (reference) => {
    const source = path.posix.normalize(reference);
    const isBuiltFrom = ({ entryPoint, inputs }) => (entryPoint ?? Object.keys(inputs).join()) === source;
    const file = Object.keys(outputs).find((name) => isBuiltFrom(outputs[name]));
    named.add(file);
    load(file, lobby);
    return file;
  });
  const links = [...lobby]
    .filter((file) => !named.has(file) && /\.(js|css)$/.test(file))
    .map((file) => `<link rel="${file.endsWith(".js") ? "modulepreload" : "stylesheet"}" href="${file}">\n`);

  const files = new Map(outputFiles.map((file) => [`assets/${path.basename(file.path)}`, Buffer.from(file.contents)]));
  // esbuild puts the styles of lazy modules in the entry's sheet too, and nothing loads the copies.
  for (const file of files.keys()) if (file.endsWith(".css") && !lobby.has(file)) files.delete(file);
  files.set("index.html", Buffer.from(linked.replace("</head>", `${links.join("")}</head>`)));
  const isGame = (file) => /^src\/games\/.*\.ts$/.test(outputs[file].entryPoint ?? "") && files.has(file);
  const ownFiles = (file) => [...load(file, new Set())].filter((name) => !lobby.has(name));
  const isCubes = (file) => outputs[file].entryPoint.startsWith("src/games/cubes/");
  const entries = Object.keys(outputs).filter(isGame);
  const games = entries.filter((file) => !isCubes(file)).map(ownFiles);
  return { files, lobby, games, cubes: entries.filter(isCubes).flatMap(ownFiles) };
}

/** Leaves unchanged files alone, since a newer one makes cargo build the server again. */
function write(files) {
  mkdirSync(path.join(out, "assets"), { recursive: true });
  for (const [name, bytes] of files) {
    const file = path.join(out, name);
    if (!existsSync(file) || !bytes.equals(readFileSync(file))) writeFileSync(file, bytes);
  }
  const isStale = (name) => /-[A-Z\d]{8}\.\w+$/.test(name) && !files.has(`assets/${name}`);
  for (const name of readdirSync(path.join(out, "assets")).filter(isStale)) rmSync(path.join(out, "assets", name));
}

function checkBudgets(files, lobby, games, cubes) {
  // The server packs its page as tightly as this.
  const size = (names) => names.reduce((sum, name) => sum + gzipSync(files.get(name), { level: 9 }).length, 0);
  const names = [...files.keys()];
  const cubesModule = names.filter((name) => name.startsWith("assets/cubes"));
  const modules = names.filter((name) => name.endsWith(".wasm") && !cubesModule.includes(name));
  const shared = names.filter((name) => ![modules, games.flat(), cubes, cubesModule].flat().includes(name));
  // A game loads one wasm module, its own files, and at most all that belongs to no game.
  const game = size(shared) + Math.max(0, ...games.map(size)) + Math.max(0, ...modules.map((name) => size([name])));
  for (const [what, bytes, budget] of [
    ["the lobby", size([...lobby]), LOBBY],
    ["the largest 2D game", game, GAME],
    ["cubes", size([...shared, ...cubes, ...cubesModule]), CUBES],
  ]) {
    console.log(`${what}: ${Math.ceil(bytes / 1000)} kB gzipped, of ${budget / 1000} kB allowed`);
    if (bytes > budget) {
      console.error(`error: ${what} is over its budget`);
      process.exitCode = 1;
    }
  }
}

const { files, lobby, games, cubes } = await bundle().catch((error) => {
  if (!error.errors) throw error;
  console.error("error: the page does not bundle; if a wasm module is missing, run `cargo xtask web`");
  process.exit(1);
});
write(files);
if (!flags["no-budgets"]) checkBudgets(files, lobby, games, cubes);
