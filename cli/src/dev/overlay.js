// In a game's page under `tickwire dev`: shows how the builds go, and reloads the page after each.

/** @typedef {{ isBuilding: boolean, error: string | null, note: string, page: unknown }} Status */

const POLL_MS = 200;

const box = document.body.appendChild(document.createElement("pre"));
box.id = "tickwire-dev";
box.style.cssText = `position: fixed; inset: auto 0 0; z-index: 9999; max-height: 70vh; margin: 0; padding: 0.3rem 0.6rem;
  overflow: auto; color: white; font: 13px monospace; text-align: left; white-space: pre-wrap`;

/**
 * Null while the server restarts.
 * @returns {Promise<Status | null>}
 */
function fetchStatus() {
  return fetch("/tickwire-dev.json", { cache: "no-store" }).then((response) => response.json()).catch(() => null);
}

/** @type {string | undefined} */
let ownBuild;
for (;;) {
  const status = await fetchStatus();
  if (status) {
    ownBuild ??= JSON.stringify(status.page);
    if (ownBuild !== JSON.stringify(status.page)) break;
    const text = status.error ?? (status.isBuilding ? "Building…" : status.note);
    if (box.textContent !== text) box.textContent = text;
    box.style.background = status.error ? "#431820" : "#000a";
  }
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
location.reload();

export {};
