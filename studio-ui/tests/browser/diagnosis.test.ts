import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import type { Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { button, card, panel, shows, useStudio } from "./fixture";

const { station, open } = useStudio();

const getSearchBox = (page: Page) => page.getByRole("searchbox", { name: "Search the history" });

/** Serves a model that never answers, until the test ends. Returns its `LLM_URL`. */
async function serveHungModel(): Promise<string> {
  const server = createServer(() => {});
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
}

test("Health and the chart both blame a hung model, and the measure opens its turn", async () => {
  const model = { LLM_URL: await serveHungModel(), LLM_MODEL: "mock", LLM_FALLBACK_MODEL: "none" };
  await station.configure("hung", {
    ...model,
    FALLBACK_AFTER_MS: 60_000,
    CONV_THINK_TIMEOUT_MS: 8000,
  });
  await station.inject("hung", "debug/say", { text: "tell me a story" });
  const page = await open("/?bot=hung#health");
  await shows(card(page, "Worst turns"), "Slowest: Model (LLM), 8");
  await card(page, "Latency").getByRole("link", { name: "Model (LLM), p50" }).click();
  await shows(page.getByRole("figure", { name: "Latency" }), /Slowest: Model \(LLM\)\s+8/);
});

test("Enter acts on the current search, results refresh, and all are reachable", async () => {
  await station.inject("seeker", "debug/hear", { text: "Hello, robot. Über alles." });
  for (let index = 0; index < 80; index++) {
    await station.inject("seeker", "debug/hear", { text: `remark ${index}` });
  }
  const page = await open("/?bot=seeker#timeline?q=remark");
  const results = card(page, "Events");
  await shows(results, "The newest 150 results");
  await button(results, "Show older results").click();
  await shows(results, /^160 results[\s\S]*remark 0$/m);
  await station.inject("seeker", "debug/hear", { text: "a late remark" });
  await shows(results, /162 results[\s\S]*a late remark/);

  await getSearchBox(page).fill("über hello rob");
  await page.keyboard.press("Enter");
  await shows(panel(page, "Utterance"), "Hello, robot.");
});

test("unaddressed speech shows its value with a unit, and links to the window's setting", async () => {
  await station.configure("late", { CONV_LISTEN_MS: 50, CONV_GRACE_MS: 0 });
  await station.inject("late", "debug/event", { event: "tap" });
  await expect.poll(async () => (await station.events("late", "conv:idle")).length).toBe(1);
  await station.inject("late", "debug/hear", { text: "what time is it" });
  const [verdict] = await station.events("late", "skip:not-addressed");
  const page = await open(`/?bot=late#timeline?event=${verdict?.seq}`);
  await shows(panel(page, "Utterance"), /Time since the window opened: \d+ ms, (above|at) 50 ms/);
  await page.getByRole("link", { name: "WAKE_NAME" }).waitFor();
  await page.getByRole("link", { name: "CONV_LISTEN_MS" }).click();
  await shows(page.locator(".setting.linked"), "CONV_LISTEN_MS");
});

test("a link with a UTC offset opens its moment, and a bad one says why not", async () => {
  const page = await open("/#timeline?at=2026-01-08T12:45:15+02:00");
  await expect.poll(() => page.url()).toContain(`from=${Date.UTC(2026, 0, 8, 10, 45, 0)}`);
  await page.goto("/#timeline?at=teatime");
  await shows(page.getByRole("alert"), "at=teatime is not a time");
});

test("replaying an old turn is confirmed, with a link to the replay", async () => {
  await station.inject("again", "debug/say", { text: "what is 2 plus 2" });
  const [end] = await station.events("again", "turn:end");
  const page = await open(`/?bot=again#timeline?event=${end?.seq}`);
  await button(page, "Replay").click();
  await shows(panel(page, "Turn").getByRole("status"), "Sent to again at");
  await page.getByRole("link", { name: "Show the replay" }).click();
  await shows(card(page, "Events"), /agenda:add[\s\S]{0,8}replay/);
});

test("Escape closes the export dialog and keeps the range", async () => {
  await station.inject("ranger", "debug/event", { event: "face-left" });
  const page = await open("/?bot=ranger#timeline?from=1000&to=61000");
  await page.getByText("Nothing happened in this range").waitFor();
  const lanes = await page.locator(".lanes canvas").boundingBox();
  if (!lanes) throw new Error("the lanes are not shown");
  await page.mouse.move(lanes.x + 100, lanes.y + 8);
  await page.mouse.down();
  await page.mouse.move(lanes.x + 300, lanes.y + 8, { steps: 4 });
  await page.mouse.up();
  const getTitle = () => button(page, "Export").getAttribute("title");
  await button(page, "Export").click();
  await shows(card(page, "Export"), "Export the selected range");
  await page.keyboard.press("Escape");
  await card(page, "Export").waitFor({ state: "hidden" });
  expect(await getTitle()).toBe("Export the selected range");
  await page.keyboard.press("Escape");
  await expect.poll(getTitle).toBe("Export what is in view");
});

test("a stored event that cannot be parsed is listed with the cause", async () => {
  await station.inject("damaged", "debug/event", { event: "face-left" });
  using database = new DatabaseSync(join(station.dataDir, "station.db"), { timeout: 10_000 });
  database.exec("UPDATE events SET body = '{' WHERE bot = 'damaged'");
  const page = await open("/?bot=damaged#timeline?q=unreadable");
  await shows(card(page, "Events"), /journal:unreadable\s+this stored event cannot be read: EOF/);
});
