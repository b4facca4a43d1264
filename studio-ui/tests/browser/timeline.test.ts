import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { markTop } from "../../src/timeline/lanes";
import { button, card, HOSTILE, panel, shows, useStudio } from "./fixture";
import { serveModel } from "./model";
import { recordSpeech } from "./speech";

const { station, open } = useStudio();

const events = (page: Page) => card(page, "Events");

test("a dropped utterance arrives live, and says why with a link to the setting", async () => {
  await station.configure("unsure");
  const page = await open("/?bot=unsure#timeline");
  await shows(events(page), "in view");
  await station.inject("unsure", "debug/hear", { text: "mumble", confTier: "shaky" });
  await events(page).getByText("dropped · low-confidence").click();
  await shows(panel(page, "Utterance"), /💉[\s\S]*Confidence: 0\.3, below 0\.5/);
  await page.getByRole("link", { name: "STT_MIN_CONFIDENCE" }).click();
  await shows(page.locator(".setting.linked"), "STT_MIN_CONFIDENCE");
});

test("a click on a recorded utterance opens its clip", async () => {
  await station.feed("clip", await recordSpeech(station, "The kettle is boiling."));
  const [heard] = await station.events("clip", "stt:final");
  if (heard?.kind !== "transcript") throw new Error("nothing was heard");
  const page = await open(`/?bot=clip#timeline?at=${(heard.startedAt + heard.endedAt) / 2}`);
  await shows(events(page), "stt:final");
  const lanes = page.locator(".lanes canvas");
  const x = await lanes.evaluate((canvas) => canvas.clientWidth / 2);
  await lanes.click({ position: { x, y: markTop("microphone", 0) + 10 } });
  await shows(panel(page, "Utterance"), /kettle[\s\S]*No window was open/i);
  await page.locator(".clip rect").first().waitFor({ state: "attached" });
  await button(page, "Play the clip").click();
  await expect
    .poll(() => page.locator("audio").evaluate((audio: HTMLAudioElement) => audio.played.length))
    .toBe(1);
});

test("a cut turn shows its latency, request, tokens and unheard words", async () => {
  const reply = `${"I could go on for a very long time. ".repeat(12)}The end.`;
  const settings = { LLM_URL: await serveModel(reply), LLM_MODEL: "mock", PERSONA: "Be a teapot." };
  await station.configure("cut", settings);
  const turn = station.inject("cut", "debug/say", { text: "tell me a story" });
  await expect.poll(async () => (await station.events("cut", "tts:start,llm:done")).length).toBe(2);
  await station.inject("cut", "debug/event", { event: "palm" });
  await turn;
  const [end] = await station.events("cut", "turn:end");
  const page = await open(`/?bot=cut#timeline?event=${end?.seq}`);
  await shows(panel(page, "Turn"), /interrupted[\s\S]*Time to first sound[\s\S]*321 in, 12 out/);
  await shows(panel(page, "Turn").locator("s"), "The end.");
  await shows(panel(page, "Model request"), /Be a teapot[\s\S]*tell me a story/);
});

test("search finds an event out of view, and the keys and the address follow", async () => {
  await station.inject("finder", "debug/hear", { text: "a needle in the hay" });
  const page = await open("/?bot=finder#timeline?from=1000&to=2000");
  await page.getByText("Nothing happened in this range").waitFor();
  await page.keyboard.press("/");
  await page.keyboard.type("NEEDLE");
  await events(page).getByText("stt:final").click();
  await shows(panel(page, "Utterance"), "a needle in the hay");

  const [heard, judged] = await station.events("finder", "stt:final,skip:*");
  const address = (): Record<string, string> =>
    Object.fromEntries(new URLSearchParams(page.url().split("?")[2]));
  const span = (): number => Number(address().to) - Number(address().from);
  await expect.poll(address).toMatchObject({ event: `${heard?.seq}` });
  await page.getByText("Loading events").waitFor({ state: "detached" });
  await page.keyboard.press("n");
  await page.keyboard.press("s");
  await expect.poll(address).toMatchObject({ event: `${judged?.seq}` });
  await expect.poll(span).toBe(1400);
  await page.reload();
  await shows(panel(page, "Utterance"), "a needle in the hay");
});

test("hostile text stays text in every view", async () => {
  const settings = { LLM_URL: await serveModel("Fine."), LLM_MODEL: "mock", PERSONA: HOSTILE };
  await station.configure("hostile", settings);
  await station.inject("hostile", "debug/say", { text: HOSTILE });
  const page = await open("/?bot=hostile");
  const planted = page.locator('#hostile, img[src="x"]');
  await shows(page.getByRole("log"), HOSTILE);
  expect(await planted.count()).toBe(0);
  await page.locator(".line.person a").click();
  for (const part of [events(page), panel(page, "Utterance"), panel(page, "Model request")]) {
    await shows(part, HOSTILE);
  }
  expect(await planted.count()).toBe(0);
  await page.goto("/?bot=hostile#config?key=PERSONA");
  await expect
    .poll(() => page.getByRole("textbox", { name: "PERSONA" }).inputValue())
    .toBe(HOSTILE);
  expect(await planted.count()).toBe(0);
});
