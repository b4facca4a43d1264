import { expect, test } from "vitest";
import type { Entry } from "../../src/api/types";
import { grouped } from "../../src/config/groups";
import { button, card, shows, useStudio } from "./fixture";
import { serveModel, serveModelWithKey } from "./model";

const { station, open } = useStudio();

async function verdictOnShakySpeech(bot: string): Promise<unknown> {
  const answer = await station.inject(bot, "debug/hear", { text: "hey orbit", confTier: "shaky" });
  return "verdict" in answer && answer.verdict;
}

async function getVolume(bot: string): Promise<unknown> {
  const { entries } = await station.call<{ entries: Entry[] }>("GET", `/api/config?bot=${bot}`);
  return entries.find(({ key }) => key === "VOLUME")?.value;
}

test("an override takes effect for one bot, until it is reset", async () => {
  await station.configure("lenient");
  const page = await open("/?bot=lenient#config");
  await button(page, "Only lenient").click();
  const setting = page.getByRole("form", { name: "STT_MIN_CONFIDENCE setting" });
  await setting.getByRole("textbox").fill("0.2");
  await button(setting, "Save").click();
  await shows(setting, "this bot's override");
  expect(await verdictOnShakySpeech("lenient")).toBe("wake");
  expect(await verdictOnShakySpeech("orbit")).toBe("skip:low-confidence");

  await button(setting, "Reset STT_MIN_CONFIDENCE").click();
  await expect.poll(() => setting.getByRole("textbox").inputValue()).toBe("0.5");
  expect(await verdictOnShakySpeech("lenient")).toBe("skip:low-confidence");
});

test("a bad value is refused with what would be right", async () => {
  const page = await open("/#config?key=VOLUME");
  await page.getByRole("textbox", { name: "VOLUME" }).fill("900");
  await page.keyboard.press("Enter");
  await shows(page.getByRole("alert"), /0 to 100/);
});

test("a secret can be written and is never shown", async () => {
  await station.call("PATCH", "/api/config", {
    LLM_URL: await serveModel("Hi."),
    LLM_MODEL: "mock",
  });
  const page = await open("/#config");
  const setting = page.getByRole("form", { name: "LLM_API_KEY setting" });
  await setting.locator("input").fill("sk-only-for-this-test");
  await button(setting, "Save").click();
  await setting.getByPlaceholder("set: type to replace").waitFor();
  await expect.poll(() => setting.locator("input").inputValue()).toBe("");
  expect(await page.content()).not.toContain("only-for-this-test");
});

test("changing the model with the key left blank keeps the saved key", async () => {
  const LLM_URL = await serveModelWithKey("sk-saved");
  await station.configure("keyed", { LLM_URL, LLM_MODEL: "small", LLM_API_KEY: "sk-saved" });
  const page = await open("/?bot=keyed#config");
  await button(page, "Only keyed").click();
  const form = card(page, "Language model");
  await button(form, "OpenAI").click();
  await form.getByLabel("Address", { exact: true }).fill(LLM_URL);
  await form.getByLabel("Model", { exact: true }).fill("large");
  await button(form, "Test and use").click();
  await shows(form.locator("output"), "Saved");
  const { turn } = await station.inject("keyed", "debug/say", { text: "hello" });
  expect(turn).toMatchObject({ state: "done", reply: "This is large." });

  await page.reload();
  expect(await form.getByLabel("Model", { exact: true }).inputValue()).toBe("large");
  await form.getByPlaceholder("leave blank to keep").fill("sk-wrong");
  await button(form, "Test").click();
  await shows(form.getByRole("alert"), "check the API key");
});

test("a bot's own value keeps its scope after a reload", async () => {
  await station.configure("scoped");
  const page = await open("/?bot=scoped#config");
  await button(page, "Only scoped").click();
  for (const volume of ["40", "30"]) {
    await page.getByRole("textbox", { name: "VOLUME" }).fill(volume);
    await page.keyboard.press("Enter");
    await expect.poll(() => getVolume("scoped")).toBe(Number(volume));
    await page.reload();
  }
  expect(await getVolume("orbit")).toBe(100);

  await button(page, "All bots").click();
  await page.reload();
  expect(await button(page, "All bots").getAttribute("aria-pressed")).toBe("true");
});

test("unsaved text survives a search", async () => {
  const page = await open("/#config");
  const persona = page.getByRole("textbox", { name: "PERSONA" });
  await persona.fill("A draft");
  await page.getByRole("searchbox").fill("no such setting");
  await page.getByText("No setting matches").waitFor();
  expect(await persona.isVisible()).toBe(false);
  await page.getByRole("searchbox").fill("");
  expect(await persona.inputValue()).toBe("A draft");
});

test("a link with q opens at that setting, in the scope of its effective value", async () => {
  await station.configure("linked", { CONV_LISTEN_MS: 9000 });
  const page = await open("/?bot=linked#config?q=CONV_LISTEN_MS");
  const linked = page.locator(".setting.linked");
  await shows(linked, /CONV_LISTEN_MS\s+this bot's override/);
  expect(await page.getByRole("form", { name: "VOLUME setting" }).isVisible()).toBe(false);
  await page.goto("/?bot=linked#config?q=RETAIN_EVENTS_DAYS");
  await shows(linked, "RETAIN_EVENTS_DAYS");
  expect(await linked.getByRole("textbox").isEditable()).toBe(true);
});

test("every setting has a group", async () => {
  const { entries } = await station.call<{ entries: Entry[] }>("GET", "/api/config");
  expect(new Map(grouped(entries)).get("Other")).toBeUndefined();
});
