import { exec } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { button, shows, useStudio } from "./fixture";
import { serveModel, serveModelWithKey } from "./model";
import { recordSpeech, watchPlayback } from "./speech";

const { station, open } = useStudio();

test("typed speech is answered, and the voice is played", async () => {
  await station.configure("typed");
  const page = await open("/?bot=typed");
  const peak = await watchPlayback(page);
  await shows(page.getByRole("log"), "Nothing has been said yet");
  await page.getByRole("textbox", { name: "Say" }).fill("what is 12 times 7");
  await button(page, "Say").click();
  await shows(page.locator(".line.person"), /what is 12 times 7[\s\S]*💉[\s\S]*turn:start/);
  await shows(page.locator(".line.bot"), "84");
  await expect.poll(peak).toBeGreaterThan(0.05);
});

test("the levers reach the brain, and dropped speech is shown", async () => {
  await station.configure("levers", { CONV_LISTEN_MS: 600_000 });
  const page = await open("/?bot=levers");
  await button(page, "Tap").click();
  await shows(page.getByRole("status", { name: "Mode" }), "Listening");
  await shows(page.getByRole("timer"), /closes in \d+/);
  await button(page, "shaky").click();
  await button(page, "Hear").click();
  await shows(page.locator(".line.dropped"), "dropped · low-confidence");
  await button(page, "Quiet").click();
  await button(page, "End quiet").waitFor();
  await button(page, "Speak").click();
  await shows(page.getByRole("alert"), /quiet/i);
});

test("a lever's error is on the screen at 1280×800", async () => {
  await station.inject("refusing", "debug/hear", { text: "hello" });
  await station.call("POST", "/api/brain/refusing/quiet", { on: true });
  const page = await open("/?bot=refusing");
  await page.setViewportSize({ width: 1280, height: 800 });
  await button(page, "Speak").click();
  const isUncovered = await page.getByRole("alert").evaluate((alert) => {
    const { x, width, bottom } = alert.getBoundingClientRect();
    return alert.contains(document.elementFromPoint(x + width / 2, bottom - 2));
  });
  expect(isUncovered).toBe(true);
});

test("a failed turn shows its reason, and so does one that a fallback answered", async () => {
  const LLM_URL = await serveModelWithKey("sk-missing");
  await station.configure("failing", { LLM_URL, LLM_MODEL: "mock" });
  const page = await open("/?bot=failing");
  await station.inject("failing", "debug/say", { text: "tell me a story" });
  await shows(page.locator(".line.bot"), /answered 401[\s\S]*failed/);

  await station.configure("failing", { LLM_FALLBACK_MODEL: "none" });
  await station.inject("failing", "debug/say", { text: "tell me another" });
  await shows(page.getByRole("log"), /A fallback answered: .* 401/);
});

test("a copied curl command does what the lever does", async () => {
  const text = `it's "$HOME" & \`more\``;
  await station.configure("curl");
  const page = await open("/?bot=curl");
  await page.getByRole("textbox", { name: "Hear" }).fill(text);
  await button(page, "Copy as curl: Hear").click();
  const copied = (): Promise<string> => page.evaluate(() => navigator.clipboard.readText());
  await expect.poll(copied).toMatch(/^curl /);
  await promisify(exec)(await copied(), { env: { ...process.env, no_proxy: "127.0.0.1" } });
  await shows(page.getByRole("log"), text);
});

test("an audio file is heard and answered", async () => {
  const file = await recordSpeech(station, "What time is it?");
  await station.configure("fed");
  const page = await open("/?bot=fed");
  await page.getByLabel("Audio file").setInputFiles(file);
  await button(page, "Feed").click();
  await shows(page.locator(".line.person"), /time[\s\S]*💉[\s\S]*turn:start/i);
});

test("speech into the microphone starts a turn", async () => {
  const microphone = await recordSpeech(station, "What time is it?");
  await station.configure("spoken", { CONV_ALWAYS_ADDRESSED: true });
  const page = await open("/?bot=spoken", { microphone });
  await button(page, "Microphone").click();
  await shows(page.locator(".line.person"), /time/i);
  await shows(page.locator(".line.bot"), /spoke after/);
  expect(await page.getByRole("log").innerText()).not.toContain("💉");
});

test("the page says when the station is lost, and carries on when it is back", async () => {
  const page = await open("/");
  await shows(page.getByRole("log"), "Nothing has been said yet");
  await station.halt();
  await shows(page.getByRole("alert"), "Disconnected");
  await station.start();
  await station.inject("orbit", "debug/hear", { text: "back again" });
  await shows(page.getByRole("log"), "back again");
  await page.getByRole("alert").waitFor({ state: "detached" });
});

test("an unknown bot can be created", async () => {
  const page = await open("/?bot=newcomer");
  await button(page.getByRole("main"), "Create").click();
  await page.getByPlaceholder("Say something to newcomer").waitFor();
});

// Last, because it changes the model of every bot.
test("the first-run card tests a model and connects it", async () => {
  const url = await serveModel("Hello from afar.");
  const page = await open("/");
  await button(page, "Ollama").click();
  await page.getByRole("textbox", { name: "Address" }).fill(url);
  await button(page, "Test").click();
  await shows(page.locator("output"), "Hello from afar.");
  await button(page, "Test and use").click();
  await page.getByRole("region", { name: "Connect a better model" }).waitFor({ state: "detached" });
  const { turn } = await station.inject("orbit", "debug/say", { text: "hello" });
  expect(turn?.reply).toBe("Hello from afar.");
});
