// A tab that can be hidden and frozen. Playwright keeps its own pages visible, so this drives a Chromium directly.

import { type ChildProcess, spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import type { Readable, Writable } from "node:stream";

import { launchOptions } from "./chromium.ts";

export class Sleeper {
  private readonly profile = mkdtempSync(path.join(tmpdir(), "tickwire-chromium-"));
  /** The answers, by their id. */
  private readonly messages = new EventEmitter();
  private readonly chromium: ChildProcess;
  private readonly ended: Promise<unknown>;
  private lastId = 0;
  private sessionId: string | undefined;

  constructor() {
    const { executablePath = "", args = [] } = launchOptions();
    const flags = ["--headless", "--no-sandbox", "--disable-gpu", "--remote-debugging-pipe", `--user-data-dir=${this.profile}`];
    this.chromium = spawn(executablePath, [...args, ...flags, "about:blank"], { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
    this.ended = once(this.chromium, "close");
    let unread = "";
    (this.chromium.stdio[4] as Readable).setEncoding("utf8").on("data", (text: string) => {
      const parts = (unread + text).split("\0");
      unread = parts.pop() ?? "";
      for (const message of parts.map((part) => JSON.parse(part))) this.messages.emit(String(message.id), message);
    });
  }

  private async send(method: string, params: object = {}) {
    const id = ++this.lastId;
    (this.chromium.stdio[3] as Writable).write(`${JSON.stringify({ id, method, params, sessionId: this.sessionId })}\0`);
    const [{ result, error }] = await once(this.messages, String(id));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  }

  async open(url: string): Promise<this> {
    const { targetId } = await this.send("Target.createTarget", { url: "about:blank" });
    this.sessionId = (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId;
    await this.send("Page.navigate", { url });
    await this.evaluate(() => new Promise((loaded) => (document.readyState === "complete" ? loaded(null) : addEventListener("load", () => loaded(null)))));
    return this;
  }

  /** As Playwright's, for an argument and a result that are JSON. */
  async evaluate<T, A = undefined>(run: (argument: A) => T | Promise<T>, argument?: A): Promise<T> {
    const expression = `(${run})(${JSON.stringify(argument)})`;
    const { result, exceptionDetails } = await this.send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
    if (exceptionDetails) throw new Error(result.description);
    return result.value;
  }

  /** Hides the tab and stops its scripts. The browser goes on acknowledging packets. */
  async freeze(): Promise<void> {
    await this.send("Page.setWebLifecycleState", { state: "frozen" });
  }

  async show(): Promise<void> {
    await this.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    await this.send("Page.setWebLifecycleState", { state: "active" });
  }

  async close(): Promise<void> {
    this.chromium.kill();
    await this.ended;
    // Its other processes may still be writing there.
    await rm(this.profile, { recursive: true, force: true, maxRetries: 10 });
  }
}
