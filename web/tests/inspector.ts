// Reads the inspector's page as its user does.

import type { Page } from "@playwright/test";

import type { Server } from "./harness.ts";

export async function openInspector(tab: (url: string) => Promise<Page>, server: Server, settings: Record<string, string> = {}): Promise<Page> {
  const page = await tab(`${server.admin}/inspector/?${new URLSearchParams(settings)}`);
  await page.setViewportSize({ width: 1280, height: 800 });
  return page;
}

export async function shownTick(page: Page): Promise<number> {
  return Number(/\d+/.exec(await page.locator("#tick").innerText())?.[0]);
}

/** The server's value of one of the chosen entity's fields. */
export async function field(page: Page, name: string): Promise<number> {
  return Number(await page.locator(`#values td:text-is("${name}") + td`).innerText());
}

/** The newest figure of one part of a graph. */
export async function figure(page: Page, graph: string, part: string): Promise<number> {
  return Number(await page.locator(`#${graph} span:text-is("${part}") + span`).innerText());
}

/** The words of the legend whose colours are in the picture. */
export function colours(page: Page): Promise<string[]> {
  return page.evaluate(() => {
    const canvas = document.querySelector<HTMLCanvasElement>("#stage")!;
    const { data } = canvas.getContext("2d")!.getImageData(0, 0, canvas.width, canvas.height);
    const isDrawn = (item: Element) => {
      const colour = item.querySelector("span")!.style.background.match(/\d+/g)!.slice(0, 3).map(Number);
      for (let at = 0; at < data.length; at += 4) {
        if (data[at + 3] > 80 && colour.every((part, index) => Math.abs(data[at + index] - part) < 4)) return true;
      }
      return false;
    };
    return [...document.querySelectorAll("#legend li")].filter(isDrawn).map((item) => item.textContent);
  });
}
