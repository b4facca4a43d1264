import { execFileSync } from "node:child_process";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/ui/format";
import { useStudio } from "../browser/fixture";

const EVENTS = 100_000;
const FRAMES = 300;
const { station, open } = useStudio();

/** Copies one real exchange through the last day, straight into the journal. Needs `sqlite3`. */
async function fillDay(): Promise<number> {
  await station.inject("orbit", "debug/hear", { text: "did you feed the cat" });
  await station.inject("orbit", "debug/say", { text: "what is 12 times 7" });
  const copies = Math.ceil(EVENTS / (await station.events("orbit", "*")).length);
  await station.halt();
  const shifted = (field: string): string => `'$.${field}', (body ->> '${field}') - ago`;
  const renamed = (field: string): string => `'$.${field}', (body ->> '${field}') || ago`;
  const changes = [
    ...["startedAt", "endedAt"].map(shifted),
    ...["turnId", "utteranceId"].map(renamed),
  ];
  execFileSync("sqlite3", [
    join(station.dataDir, "station.db"),
    `PRAGMA trusted_schema = ON;
     CREATE TEMP TABLE exchange AS SELECT * FROM events;
     DELETE FROM events;
     INSERT INTO events (segment, step, at, bot, lane, type, body)
     SELECT segment, step, at - ago, bot, lane, type, json_replace(body, ${changes.join(", ")})
     FROM exchange, (SELECT value * ${DAY} / ${copies} AS ago FROM generate_series(1, ${copies}))
     ORDER BY ago DESC, seq`,
  ]);
  await station.start();
  return Date.now();
}

/** Milliseconds from the start of navigation to the first frame with the microphone's band in it. */
async function timeToOpen(page: Page, address: string): Promise<number> {
  await page.goto("about:blank");
  await page.goto(address, { waitUntil: "commit" });
  const drawn = await page.waitForFunction(() => {
    const lanes = document.querySelector<HTMLCanvasElement>(".lanes canvas");
    const [red = 0, , blue = 0] =
      lanes?.getContext("2d")?.getImageData(lanes.width / 2, 50, 1, 1).data ?? [];
    return blue > red + 50 && performance.now();
  });
  return Math.round(Number(await drawn.jsonValue()));
}

/** Pans by 12 pixels in every frame, and returns the times between the frames in order. */
function pan(page: Page): Promise<number[]> {
  return page.locator(".lanes canvas").evaluate(async (lanes, frames) => {
    const gaps: number[] = [];
    let last = await new Promise(requestAnimationFrame);
    while (gaps.length < frames) {
      lanes.dispatchEvent(new WheelEvent("wheel", { deltaX: -12 }));
      const now = await new Promise(requestAnimationFrame);
      gaps.push(now - last);
      last = now;
    }
    return gaps.sort((a, b) => a - b);
  }, FRAMES);
}

test("a day of 100,000 events opens in under a second, and pans smoothly", async () => {
  const now = await fillDay();
  const last = (span: number): string => `/#timeline?from=${now - span}&to=${now}`;
  const page = await open("/#config");
  const opens: number[] = [];
  while (opens.length < 5) opens.push(await timeToOpen(page, last(DAY)));
  console.log(`opening a day: ${opens.join(", ")} ms`);

  const rates: Record<string, { fps: number; p95Ms: number; worstMs: number }> = {};
  const spans = { "6 h": 6 * HOUR, "25 min": 25 * MINUTE, "5 min": 5 * MINUTE, "1 min": MINUTE };
  for (const [name, span] of Object.entries(spans)) {
    await page.goto("about:blank");
    await page.goto(last(span));
    await page.getByText(/[1-9][\d,]* events in view/).waitFor();
    const gaps = await pan(page);
    const at = (share: number): number => Math.round(gaps[Math.floor(share * (FRAMES - 1))] ?? 0);
    const fps = Math.round((1000 * FRAMES) / gaps.reduce((sum, gap) => sum + gap));
    rates[name] = { fps, p95Ms: at(0.95), worstMs: at(1) };
  }
  console.table(rates);
  expect(Math.max(...opens)).toBeLessThan(1000);
  expect(Math.min(...Object.values(rates).map(({ fps }) => fps))).toBeGreaterThan(50);
});
