// Real servers, tabs and native clients for the browser tests. All of them end with their test.
//
//   test("…", async ({ serve, tab }) => {
//     const server = await serve({ config: "[web]\nwebtransport = false" });
//     const ada = await tab(server, { game: "fruit", name: "ada", debug: true });
//     const bob = server.client("--game", "fruit", "--name", "bob");
//     await bob.next("joined");
//   });
//
// TICKWIRE_BIN names the binary, and TICKWIRE_PAGE a folder to serve in place of the page that is in it.

import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

import { type BrowserContext, type BrowserContextOptions, expect, type Page, test as base } from "@playwright/test";

export { expect };

const BINARY = process.env.TICKWIRE_BIN ?? fileURLToPath(new URL("../../target/debug/tickwire", import.meta.url));
const ENV = Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith("TICKWIRE_")));
const MAX_UNREAD_LINES = 1 << 14;
const MAX_LOG = 1 << 16;

/** Runs a `tickwire` command to its end, and returns what it printed. It throws unless the exit code is 0. */
export function tickwire(...args: string[]): string {
  return execFileSync(BINARY, args, { env: ENV, encoding: "utf8", maxBuffer: 1 << 28, timeout: 120_000 });
}

/** A running `tickwire` command. */
export class Command {
  /** The end of its stderr. */
  log = "";
  readonly ended: Promise<void>;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly lines: string[] = [];
  private hasEnded = false;
  private wake = () => {};

  constructor(args: readonly string[], binary = BINARY, cwd?: string) {
    this.child = spawn(binary, args, { env: ENV, cwd });
    const note = (text: unknown) => (this.log = (this.log + String(text)).slice(-MAX_LOG));
    this.child.on("error", note).stderr.on("data", note);
    this.child.stdin.on("error", note);
    createInterface(this.child.stdout).on("line", (line) => {
      if (this.lines.push(line) > MAX_UNREAD_LINES) this.lines.shift();
      this.wake();
    });
    this.ended = new Promise((resolve) => {
      this.child.on("close", () => {
        this.hasEnded = true;
        this.wake();
        resolve();
      });
    });
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  async line(): Promise<string> {
    for (;;) {
      const line = this.lines.shift();
      if (line !== undefined) return line;
      if (this.hasEnded) throw new Error(`${this.child.spawnargs.join(" ")} has ended:\n${this.log}`);
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }

  write(line: string): void {
    this.child.stdin.write(`${line}\n`);
  }

  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    this.child.kill(signal);
    await this.ended;
  }
}

/** One JSON line of `tickwire client`. */
export type Line = { readonly type: string } & Readonly<Record<string, unknown>>;

/** A native client. */
export class Client extends Command {
  /** Sends `{input}`, `{command}` or `{chat}`. */
  send(order: object): void {
    this.write(JSON.stringify(order));
  }

  /** Skips to the next line of this type that `wanted` accepts. */
  async next<T = Line>(type: string, wanted: (line: T) => boolean = () => true): Promise<T> {
    for (;;) {
      const line = JSON.parse(await this.line());
      if (line.type === type && wanted(line)) return line;
    }
  }
}

export interface ServerOptions {
  /** TOML for its config file. */
  readonly config?: string;
  /** More flags of `tickwire serve`, such as `["--bots", "8"]`. */
  readonly args?: readonly string[];
  /** A folder to serve as the page. */
  readonly page?: string;
  /** A game's own binary, which lies beside `tickwire`, to run in its place. */
  readonly program?: string;
}

/** The page's query parameters. `true` gives one with no value, and an object is written as JSON. */
export type Query = Readonly<Record<string, string | number | boolean | object | undefined>>;

/** A `tickwire serve` on a free loopback port, with a temporary data folder. */
export class Server {
  /** As `IP:PORT`. */
  address = "127.0.0.1:0";
  /** The URL of its admin port. */
  admin = "http://127.0.0.1:0";
  private readonly folder = mkdtempSync(path.join(tmpdir(), "tickwire-"));
  readonly data = path.join(this.folder, "data");
  private readonly clients: Client[] = [];
  private command: Command | undefined;
  private options: ServerOptions = {};

  get log(): string {
    return this.command?.log ?? "";
  }

  get pid(): number | undefined {
    return this.command?.pid;
  }

  /** Starts it, or starts it again on the same port and data. Without `options` it keeps the last. */
  async start(options = this.options): Promise<this> {
    this.options = options;
    const { args = [], program, page = process.env.TICKWIRE_PAGE } = options;
    let config = options.config ?? "";
    if (page) {
      const web = `[web]\nfolder = ${JSON.stringify(path.resolve(page))}`;
      config = config.includes("[web]") ? config.replace("[web]", () => web) : `${config}\n${web}`;
    }
    const file = path.join(this.folder, "config.toml");
    writeFileSync(file, config);
    const places = ["--listen", this.address, "--admin", this.admin.replace("http://", ""), "--data", this.data, "--config", file];
    const binary = program && path.join(path.dirname(BINARY), program + path.extname(BINARY));
    this.command = new Command(["serve", "--exit-with-stdin", ...places, ...args], binary);
    for (;;) {
      const [label, value = ""] = (await this.command.line()).split(/\s+/);
      if (label === "listening") this.address = value;
      if (label === "admin") this.admin = value;
      if (label === "pin") return this;
    }
  }

  /** SIGTERM lets it say goodbye; SIGKILL is a crash. */
  async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    await this.command?.stop(signal);
  }

  async restart(signal: NodeJS.Signals = "SIGTERM"): Promise<void> {
    await this.stop(signal);
    await this.start();
  }

  /** The page's URL. */
  url(query: Query = {}): string {
    const url = new URL(`http://${this.address}/`);
    for (const [key, value] of Object.entries(query)) {
      if (value === undefined || value === false) continue;
      url.searchParams.set(key, value === true ? "" : typeof value === "object" ? JSON.stringify(value) : String(value));
    }
    return url.href;
  }

  /** Starts `tickwire client` against this server, with these flags. */
  client(...args: string[]): Client {
    const client = new Client(["client", "--server", this.address, ...args]);
    this.clients.push(client);
    return client;
  }

  /** The paths of the match files that it has written. */
  matchFiles(): string[] {
    const files = readdirSync(this.data, { recursive: true, encoding: "utf8" });
    return files.filter((file) => file.endsWith(".twm")).map((file) => path.join(this.data, file));
  }

  /** Ends it and its clients, and removes its data. */
  async dispose(): Promise<void> {
    await Promise.all([this, ...this.clients].map((process) => process.stop("SIGKILL")));
    rmSync(this.folder, { recursive: true, force: true });
  }
}

interface Fixtures {
  /** Starts a server. */
  serve: (options?: ServerOptions) => Promise<Server>;
  /** Opens a server's page, or a URL, in a tab that shares no storage with any other. */
  tab: (where: Server | string, query?: Query, device?: BrowserContextOptions) => Promise<Page>;
  /** Uncaught errors of every tab. Any that is still here at the end fails the test. */
  pageErrors: string[];
}

export const test = base.extend<Fixtures>({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  pageErrors: async ({}, use) => {
    const errors: string[] = [];
    await use(errors);
    expect(errors, "uncaught errors in the page").toEqual([]);
  },

  context: async ({ context, pageErrors }, use) => {
    await use(watch(context, pageErrors));
  },

  // oxlint-disable-next-line no-empty-pattern -- As above.
  serve: async ({}, use, info) => {
    const servers: Server[] = [];
    await use((options) => {
      const server = new Server();
      servers.push(server);
      return server.start(options);
    });
    for (const server of servers) {
      if (info.status !== info.expectedStatus) await info.attach("server log", { body: server.log });
      await server.dispose();
    }
  },

  // It names `serve` so that tabs close before their servers do.
  tab: async ({ browser, pageErrors, serve: _serve }, use) => {
    const contexts: BrowserContext[] = [];
    await use(async (where, query, device) => {
      const context = watch(await browser.newContext({ viewport: { width: 960, height: 600 }, ...device }), pageErrors);
      contexts.push(context);
      const page = await context.newPage();
      await page.goto(typeof where === "string" ? where : where.url(query));
      return page;
    });
    await Promise.all(contexts.map((context) => context.close()));
  },
});

function watch(context: BrowserContext, errors: string[]): BrowserContext {
  return context.on("weberror", (failure) => errors.push(failure.error().stack || String(failure.error())));
}
