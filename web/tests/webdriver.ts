// Firefox and WebKitGTK through their own WebDriver servers, since Playwright drives only its own builds of them.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

import { expect } from "./harness.ts";

export type BrowserName = "Firefox" | "WebKit";

/** The key under which WebDriver names an element. */
const ELEMENT = "element-6066-11e4-a52e-4f735466cecf";
const PATIENCE = { timeout: 45_000 };
const KEY_REPEAT_MS = 500;
const JSON_TYPE = { "content-type": "application/json" };

/** A script that gives the middle of the element at an XPath, and throws while there is none or it is covered. */
const MIDDLE = `
  const element = document.evaluate(arguments[0], document, null, XPathResult.FIRST_ORDERED_NODE_TYPE).singleNodeValue;
  element.scrollIntoView({ block: "nearest" });
  const { left, top, width, height } = element.getBoundingClientRect();
  const [x, y] = [Math.round(left + width / 2), Math.round(top + height / 2)];
  if (!element.contains(document.elementFromPoint(x, y))) throw new Error("it is covered");
  return { x, y };`;

/** It looks no name up, so it cannot call home. The tests give it addresses. */
const FIREFOX_PREFS = { "network.proxy.type": 0, "network.trr.mode": 5, "network.dns.disabled": true };

async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

export class Browser {
  private readonly children: ChildProcess[] = [];
  private url = "";

  /** Both run on a virtual screen, where they have WebGL in software. */
  async start(name: BrowserName): Promise<void> {
    const screen = this.spawn("Xvfb", ["-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"], {});
    const [display] = await once(screen.stdout as Readable, "data");
    const env = { DISPLAY: `:${String(display).trim()}` };
    const port = await freePort();
    const driver = name === "Firefox" ? (process.env.GECKODRIVER ?? "geckodriver") : "WebKitWebDriver";
    this.spawn(driver, [`--port=${port}`], env).stdout?.resume();
    this.url = `http://127.0.0.1:${port}`;
    await expect(() => this.call("GET", "/status")).toPass(PATIENCE);
    const alwaysMatch = name === "Firefox" ? { "moz:firefoxOptions": { prefs: FIREFOX_PREFS } } : {};
    const { sessionId } = await this.call<{ sessionId: string }>("POST", "/session", { capabilities: { alwaysMatch } });
    this.url += `/session/${sessionId}`;
  }

  async stop(): Promise<void> {
    if (this.url.includes("/session/")) await this.call("DELETE", "").catch(() => {});
    for (const child of this.children.toReversed()) child.kill();
  }

  async goto(url: string): Promise<void> {
    await this.call("POST", "/url", { url });
  }

  async reload(): Promise<void> {
    await this.call("POST", "/refresh", {});
  }

  /** The value of a JavaScript expression in the page. */
  evaluate<T>(expression: string): Promise<T> {
    return this.call<T>("POST", "/execute/sync", { script: `return ${expression}`, args: [] });
  }

  /** For an assertion on an expression, which is tried until it holds. */
  poll(expression: string) {
    return expect.poll(() => this.evaluate(expression).catch(String), { ...PATIENCE, message: expression });
  }

  pollText(testId: string) {
    return this.poll(`document.querySelector('[data-testid="${testId}"]')?.textContent ?? ""`);
  }

  /** Waits for the element, and clicks it with the mouse. WebKit's own command to click refuses SVG. */
  async click(xpath: string): Promise<void> {
    await expect(async () => {
      const middle = await this.call<object>("POST", "/execute/sync", { script: MIDDLE, args: [xpath] });
      const actions = [{ type: "pointerMove", ...middle }, { type: "pointerDown", button: 0 }, { type: "pointerUp", button: 0 }];
      await this.call("POST", "/actions", { actions: [{ type: "pointer", id: "mouse", actions }] });
    }).toPass(PATIENCE);
  }

  async type(xpath: string, text: string): Promise<void> {
    await expect(async () => this.call("POST", `${await this.find(xpath)}/value`, { text })).toPass(PATIENCE);
  }

  /** Holds a key until `done`. It repeats as a keyboard's does, since the page lets go of its keys when it loses the focus. */
  async holdKey(value: string, done: Promise<unknown>): Promise<void> {
    const ended = done.then(() => true);
    do await this.key("keyDown", value);
    while (!(await Promise.race([ended, sleep(KEY_REPEAT_MS, false)])));
    await this.key("keyUp", value);
  }

  async screenshot(): Promise<Buffer> {
    return Buffer.from(await this.call<string>("GET", "/screenshot"), "base64");
  }

  private async key(type: "keyDown" | "keyUp", value: string): Promise<void> {
    await this.call("POST", "/actions", { actions: [{ type: "key", id: "keyboard", actions: [{ type, value }] }] });
  }

  private async find(xpath: string): Promise<string> {
    const found = await this.call<Record<string, string>>("POST", "/element", { using: "xpath", value: xpath });
    return `/element/${found[ELEMENT]}`;
  }

  private spawn(program: string, args: string[], env: object): ChildProcess {
    const child = spawn(program, args, { env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "ignore"] });
    this.children.push(child);
    return child;
  }

  private async call<T>(method: string, path: string, body?: object): Promise<T> {
    const response = await fetch(this.url + path, { method, ...(body && { headers: JSON_TYPE, body: JSON.stringify(body) }) });
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${method} ${path}: ${value.error}: ${value.message}`);
    return value;
  }
}
