import { expect, test } from "vitest";
import { attachCamera } from "./camera";
import { button, card, HOSTILE, pictureLoads, shows, useStudio } from "./fixture";
import { serveModel } from "./model";
import { recordSpeech } from "./speech";

const { station, open } = useStudio();

test("a capture from this browser's microphone becomes a take with sound and frames", async () => {
  const microphone = await recordSpeech(station, "The kettle is boiling.");
  await station.configure("booth", { CONV_ALWAYS_ADDRESSED: true });
  const page = await open("/?bot=booth#capture", { microphone });
  const sendPicture = await attachCamera(station, "booth", page);
  await button(page, "Start recording").click();
  await button(page, "Stop recording").waitFor();
  await button(page, "Microphone").click();
  sendPicture();
  await shows(card(page, "Utterances"), /kettle[\s\S]*dropped · recording/i);
  await shows(card(page, "Capture"), /Audio\s+0:(?!00)\d\d\s+Frames\s+1/);
  expect(await station.events("booth", "turn:open")).toEqual([]);
  await button(page, "Microphone").click();
  await page.getByRole("link", { name: "Home" }).click();
  await button(page.getByRole("alert"), "Stop recording").click();

  await card(page, "Keep it").getByRole("textbox").fill("kitchen 1");
  await button(page, "Save as a take").click();
  await shows(card(page, "Transcript"), /kettle/i);
  await pictureLoads(card(page, "Recording"));
  await page.locator("audio[src]").waitFor();
  await page.getByTitle("Play from here").last().click();
  const played = () =>
    page.locator("audio").evaluate((audio: HTMLAudioElement) => audio.played.length);
  await expect.poll(played).toBeGreaterThan(0);
});

test("a new recording asks before it replaces an unsaved capture, and only then", async () => {
  const speech = await recordSpeech(station, "The kettle is boiling.");
  await station.call("POST", "/api/capture/start?bot=careful");
  await station.feed("careful", speech);
  const stopped = await station.call<object>("POST", "/api/capture/stop?bot=careful");
  const page = await open("/?bot=careful#capture");
  const dismissal = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await Promise.all([dismissal, button(page, "Start recording").click()]);
  expect(await station.call("GET", "/api/capture?bot=careful")).toEqual(stopped);

  await station.call("POST", "/api/perception/takes/save?bot=careful", { name: "kept" });
  await button(page, "Start recording").click();
  await button(page, "Stop recording").waitFor();
});

test("a form's error names no variable or route", async () => {
  await station.configure("hushed", { PERCEPTION_MUTE: true });
  const page = await open("/?bot=hushed#capture");
  await button(page, "Start recording").click();
  await shows(card(page, "Capture").getByRole("alert"), /is muted: unmute it first$/);
  await page.goto("/?bot=hushed#perception?take=nothing");
  await shows(page.getByRole("main"), /There is no take named nothing$/m);
});

test("the recent past is saved, corrected, replayed beside itself and deleted", async () => {
  await station.feed("past", await recordSpeech(station, "The kettle is boiling."));
  await station.configure("past", { LLM_URL: await serveModel("Tea time."), LLM_MODEL: "mock" });
  const page = await open("/?bot=past#perception");
  await page.getByLabel("What to save").selectOption("The last 2 min");
  await card(page, "Takes").getByRole("textbox").fill("earlier");
  await button(page, "Save as a take").click();

  await button(page, "Correct it").click();
  await page.getByRole("textbox", { name: "Words" }).first().fill(HOSTILE);
  await button(page, "Save as ground truth").click();
  await button(page, "Correct it").waitFor();
  await shows(card(page, "Transcript"), HOSTILE);

  const changes = { STT_MIN_UTTERANCE_MS: "4000", LLM_URL: await serveModel("Coffee time.") };
  for (const [key, value] of Object.entries(changes)) {
    await page.getByLabel("Change a setting").selectOption(key);
    await page.getByRole("textbox", { name: key }).fill(value);
  }
  await page.getByRole("textbox", { name: "Question" }).fill("What is going on?");
  await button(page, "Replay").click();
  const table = page.getByRole("table", { name: "A beside B" });
  await shows(table, /1 difference[\s\S]*dropped · too-short[\s\S]*word errors[\s\S]*100 %/i);
  const answers = table.locator("tbody", { hasText: "Answer" });
  expect(await answers.locator("mark").allInnerTexts()).toEqual(["Tea", "Coffee"]);

  await page.getByRole("heading").getByRole("link", { name: "Perception" }).click();
  await shows(card(page, "Takes"), /earlier\s+corrected/);
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Delete earlier").click();
  await page.getByRole("link", { name: "earlier" }).waitFor({ state: "detached" });
});
