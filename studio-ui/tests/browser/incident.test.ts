import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { EXPERIENCE } from "../../src/timeline/lanes";
import { attachCamera } from "./camera";
import { button, card, panel, pictureLoads, shows, useStudio } from "./fixture";
import { serveModel } from "./model";
import { recordSpeech } from "./speech";

const { station, open } = useStudio();

async function download(page: Page, format: string): Promise<string> {
  await button(page, format).click();
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    button(page, "Download").click(),
  ]);
  const path = join(station.folder, file.suggestedFilename());
  await file.saveAs(path);
  return path;
}

test("a turn shows its grounding and its picture, and is replayed with no model", async () => {
  await station.configure("seer", {
    LLM_URL: await serveModel("A pot.", "look"),
    LLM_MODEL: "mock",
  });
  await station.call("POST", "/api/perception/debug/speech?bot=seer", {
    text: "The key is in the pot",
  });
  const page = await open("/?bot=seer#timeline");
  await attachCamera(station, "seer", page);
  await station.inject("seer", "debug/say", { text: "where is the key" });
  await card(page, "Events").getByText("📷 tool:picture").click();
  await shows(
    panel(page, "Grounding"),
    /picture from eye[\s\S]*overheard[\s\S]*The key is in the pot/,
  );
  await pictureLoads(panel(page, "Grounding"));

  await button(page, "Replay").click();
  await expect.poll(async () => (await station.events("seer", "turn:end")).length).toBe(2);
  await page.getByRole("link", { name: "Home" }).click();
  await shows(page.locator(".line.bot").last(), /A pot[\s\S]*▶ replay/);
  await page.locator(".line.bot a").last().click();
  await shows(panel(page, "Turn"), /▶ replay[\s\S]*A pot/);
});

test("a range is exported, and its bundle opens read-only in another bot's timeline", async () => {
  await station.feed("far", await recordSpeech(station, "The kettle is boiling."));
  await station.call("POST", "/api/perception/summarize?bot=far");
  const page = await open("/?bot=far#timeline");
  await button(page, "15m").click();
  await button(page, "Export").click();
  await shows(card(page, "Export"), "It contains overheard speech");
  expect(await readFile(await download(page, "md"), "utf8")).toMatch(/kettle/i);
  const bundle = await download(page, "bundle");
  await page.getByRole("checkbox", { name: "Redact" }).check();
  await shows(card(page, "Export"), "It is redacted");
  expect(await readFile(await download(page, "json"), "utf8")).not.toMatch(/kettle/i);

  await station.call("DELETE", "/api/bots/far");
  await page.goto("/#timeline");
  const chooser = page.locator("input[type=file]");
  await chooser.setInputFiles({ name: "x.bundle", mimeType: "", buffer: Buffer.from("nonsense") });
  await shows(page.getByRole("alert"), "The file cannot be opened");
  await chooser.setInputFiles(bundle);
  await shows(page.getByRole("status"), /A bundle, read-only[\s\S]*recording of far/);
  await shows(panel(page, "Replay"), /here\s+identical/i);
  await card(page, "Events").getByText("stt:final").click();
  await shows(panel(page, "Utterance"), /kettle/i);
  await page.locator(".clip rect").first().waitFor({ state: "attached" });
  expect(await page.getByRole("button", { name: /^(Live|Export|Erase)$/ }).count()).toBe(0);
  await button(page, "Back to live").click();
  await button(page, "Live").waitFor();
  expect(await card(page, "Events").innerText()).not.toMatch(/kettle/i);
});

test("a dragged range is erased once that is confirmed, and leaves the page", async () => {
  await station.inject("secret", "debug/hear", { text: "hey orbit, swordfish", confTier: "shaky" });
  const [heard] = await station.events("secret", "stt:final");
  const page = await open(`/?bot=secret#timeline?at=${heard?.at}`);
  await card(page, "Events").getByText("stt:final").click();
  await shows(panel(page, "Utterance"), "swordfish");
  const lanes = page.locator(".lanes canvas");
  const width = await lanes.evaluate((canvas) => canvas.clientWidth);
  await lanes.hover({ position: { x: width / 2 + 1, y: EXPERIENCE.top + 10 } });
  await shows(page.getByRole("tooltip"), /after skip:low-confidence[\s\S]*heuristic/);
  const onRuler = (share: number) => ({ x: width * share, y: 10 });
  await lanes.dragTo(lanes, { sourcePosition: onRuler(0.3), targetPosition: onRuler(0.6) });
  await shows(page.locator(".selected-range"), /^(8\.9|9)/);

  await button(page, "Erase").click();
  const dismissed = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await button(page, "Erase this range").click();
  await dismissed;
  await shows(card(page, "What would go"), "swordfish");
  expect(await station.events("secret", "stt:final")).toHaveLength(1);
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Erase this range").click();
  await shows(page.getByRole("alert"), /Erased secret from .*: [1-9]\d* events/);
  await expect.poll(() => page.locator("body").innerText()).not.toContain("swordfish");
});
