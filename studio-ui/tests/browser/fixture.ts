import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { Station } from "./station";

/** No traffic leaves the machine. */
const QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update"];
/** WebRTC has to work on a machine with no network too. */
const LOOPBACK = "--allow-loopback-in-peer-connection";
const PATIENCE_MS = 60_000;

export const HOSTILE = `<img src=x onerror="alert(1)"><b id="hostile">bold</b>`;

function findChromium(): string {
  const folders = process.env.PATH?.split(delimiter) ?? [];
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const found = names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  if (!found) throw new Error("the browser tests need chromium on PATH");
  return found;
}

interface Options {
  /** A WAV file that the browser's microphone plays in a loop, so a slow start misses nothing. */
  microphone?: string;
  /** Has the station take the browser for another machine's, as a proxy's header does. */
  remote?: boolean;
}

interface Fixture {
  station: Station;
  /** Opens an address in a new browser. The test fails if the page throws, or breaks its policy. */
  open: (address: string, options?: Options) => Promise<Page>;
}

/** One station for the tests of a file. Each test keeps to a bot of its own. */
export function useStudio(...stationFlags: string[]): Fixture {
  const station = new Station();
  const browsers: Browser[] = [];
  const faults: string[] = [];
  beforeAll(() => station.start(...stationFlags));
  afterAll(() => station.remove());
  afterEach(async () => {
    await Promise.all(browsers.splice(0).map((browser) => browser.close()));
    expect(faults.splice(0)).toEqual([]);
  });

  const open: Fixture["open"] = async (address, { microphone, remote } = {}) => {
    const devices = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"];
    if (microphone) devices.push(`--use-file-for-fake-audio-capture=${microphone}`);
    const args = [...QUIET, LOOPBACK, ...devices];
    const browser = await chromium.launch({ executablePath: findChromium(), args });
    browsers.push(browser);
    const page = await browser.newPage({
      baseURL: station.url,
      viewport: { width: 1400, height: 900 },
      permissions: ["clipboard-read", "clipboard-write"],
      ignoreHTTPSErrors: true,
      extraHTTPHeaders: remote ? { "x-forwarded-for": "192.0.2.1" } : {},
    });
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => {
      if (message.text().includes("Content Security Policy")) faults.push(message.text());
    });
    await page.goto(address);
    return page;
  };
  return { station, open };
}

/** Waits until some text is part of an element's. */
export function shows(element: Locator, text: string | RegExp): Promise<void> {
  return expect.poll(async () => (await element.allInnerTexts()).join("\n")).toMatch(text);
}

export function button(within: Page | Locator, name: string): Locator {
  return within.getByRole("button", { name, exact: true });
}

export function card(page: Page, name: string): Locator {
  return page.getByRole("region", { name, exact: true });
}

export function panel(page: Page, name: string): Locator {
  return page.getByRole("article", { name, exact: true });
}

export function pictureLoads(within: Locator): Promise<void> {
  const picture = within.getByRole("img", { name: "What the camera saw" });
  const width = (): Promise<number> =>
    picture.evaluate((img: HTMLImageElement) => img.naturalWidth);
  return expect.poll(width).toBeGreaterThan(0);
}
