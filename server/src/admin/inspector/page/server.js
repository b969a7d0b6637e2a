// The calls to the admin port.

/** @import { About, Frame, Wishes } from "./types.d.ts" */

import { find } from "./dom.js";

const TIMEOUT_MS = 30_000;
const login = find("#login", HTMLFormElement);

login.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("admin token", String(new FormData(login).get("token")));
  login.reset();
});

/**
 * @param {string} path
 * @param {RequestInit} [request]
 */
async function call(path, request = {}) {
  const headers = new Headers({ "content-type": "application/json" });
  const token = sessionStorage.getItem("admin token");
  if (token) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(path, { ...request, headers, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new Error("The server does not answer. Waiting for it…");
  });
  login.hidden = response.status !== 401;
  if (response.ok) return response.json();
  if (response.status === 401 && !token) throw new Error("This server asks for its admin token.");
  throw new Error((await response.json()).message);
}

/** @returns {Promise<About>} */
export function askAbout() {
  return call("server");
}

/**
 * @param {Wishes} wishes
 * @returns {Promise<Frame>}
 */
export function askFrame(wishes) {
  return call("frame", { method: "POST", body: JSON.stringify(wishes), keepalive: wishes.actions.includes("close") });
}
