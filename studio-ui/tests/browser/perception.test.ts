import { expect, test } from "vitest";
import { button, card, HOSTILE, shows, useStudio } from "./fixture";

const { station, open } = useStudio();

test("injected speech reaches the ring and the summary, and typed speech does not", async () => {
  await station.inject("ring", "debug/hear", { text: "only for the brain" });
  const page = await open("/?bot=ring#perception");
  await shows(card(page, "Ring"), "The ring is empty");
  await page.getByRole("textbox", { name: "Speech" }).fill(`The key is under the pot ${HOSTILE}`);
  await page.getByRole("textbox", { name: "Who" }).fill(HOSTILE);
  await button(page, "Inject").click();
  await shows(
    card(page, "Ring"),
    /reached only the ring[\s\S]*overheard[\s\S]*💉[\s\S]*the pot <img/,
  );
  await button(page, "Run now").click();
  await shows(card(page, "Summary"), /under the pot[\s\S]*It was offered/);
  expect(await page.locator("#hostile").count()).toBe(0);

  await page.getByRole("link", { name: "Home" }).click();
  await button(page, "Hear").click();
  await shows(card(page, "Last call"), "It reached only the brain, never the ring");
});

test("a memory is added, found, edited and forgotten", async () => {
  await station.call("POST", "/api/perception/memories?bot=mind", {
    text: "The boiler is upstairs",
  });
  const page = await open("/?bot=mind#perception");
  const memories = card(page, "Memories");
  const texts = () => memories.locator(".fact p").allInnerTexts();
  await page.getByRole("textbox", { name: "A new memory" }).fill("My dog is called Biscuit");
  await button(page, "Remember").click();
  await expect.poll(texts).toEqual(["My dog is called Biscuit", "The boiler is upstairs"]);
  await page.getByRole("searchbox").fill("boiler");
  await expect.poll(async () => (await texts())[0]).toBe("The boiler is upstairs");

  await button(memories, "Edit").first().click();
  await page.getByRole("textbox", { name: "The memory" }).fill(`The boiler is ${HOSTILE}`);
  await button(memories, "Save").click();
  await expect.poll(texts).toContain(`The boiler is ${HOSTILE}`);
  page.once("dialog", (dialog) => dialog.accept());
  await button(memories.locator("li", { hasText: "boiler" }), "Forget").click();
  await page.getByRole("searchbox").fill("");
  await expect.poll(texts).toEqual(["My dog is called Biscuit"]);
  await memories.getByRole("link", { name: "added" }).click();
  await shows(card(page, "Events"), /memory:remember[\s\S]*Biscuit/);
});

test("the mute shows in every view, and unmuting leaves no override", async () => {
  await station.configure("hushed");
  const page = await open("/?bot=hushed#perception");
  await page.getByRole("switch", { name: "Mute" }).click();
  await page.getByRole("link", { name: "Body" }).click();
  await shows(page.getByRole("alert"), "Muted.");
  expect(await station.call("GET", "/api/brain/hushed/listening")).toMatchObject({
    reason: expect.stringContaining("PERCEPTION_MUTE"),
  });
  await button(page, "Unmute").click();
  await page.getByRole("alert").waitFor({ state: "detached" });
  expect(await station.call("GET", "/api/config?bot=hushed")).toMatchObject({
    entries: expect.arrayContaining([
      expect.objectContaining({ key: "PERCEPTION_MUTE", source: "default" }),
    ]),
  });
});

test("a bot is erased once its name is typed, and the counts are shown", async () => {
  await station.call("POST", "/api/perception/memories?bot=gone", { text: "My cat is grey" });
  const page = await open("/?bot=gone#perception");
  expect(await button(page, "Erase the bot").isDisabled()).toBe(true);
  await page.getByPlaceholder("Type gone to confirm").fill("gone");
  await button(page, "Erase the bot").click();
  await page.getByPlaceholder("Type orbit to confirm").waitFor();
  await shows(page.getByRole("alert"), /Erased all of gone:.* 1 memory/);
  await expect(station.events("gone", "*")).rejects.toThrow();
});

test("an erasure is previewed before it is asked, and the next one reaches the present", async () => {
  const remember = (text: string) =>
    station.call("POST", "/api/perception/memories?bot=twice", { text });
  await remember(HOSTILE);
  const page = await open("/?bot=twice#perception");
  const form = card(page, "Erase a range");
  await form.getByLabel("From").fill("2020-01-01T00:00");
  const dismissed = page.waitForEvent("dialog").then((dialog) => dialog.dismiss());
  await button(form, "Erase this range").click();
  await dismissed;
  await shows(card(page, "What would go"), HOSTILE);
  await shows(card(page, "Memories"), HOSTILE);

  page.on("dialog", (dialog) => dialog.accept());
  await form.getByLabel("To").focus();
  const firstEnd = await form.getByLabel("To").inputValue();
  await button(form, "Erase this range").click();
  await shows(card(page, "Memories"), "No memories");
  await expect.poll(() => form.getByLabel("To").inputValue()).not.toBe(firstEnd);
  await remember("My cat is grey");
  await shows(card(page, "Memories"), "My cat is grey");
  await button(form, "Erase this range").click();
  await shows(card(page, "Memories"), "No memories");
});

test("erasing a range, and then the first bot, empties the open page", async () => {
  const overhear = (text: string) => station.call("POST", "/api/perception/debug/speech", { text });
  const page = await open("/#perception");
  await overhear("The safe opens with swordfish");
  await shows(card(page, "Ring"), "swordfish");
  await card(page, "Erase a range").getByLabel("To").fill("2999-01-01T00:00");
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Erase this range").click();
  await shows(card(page, "Ring"), "The ring is empty");

  await station.call("POST", "/api/perception/memories", { text: "My cat is grey" });
  await shows(card(page, "Memories"), "My cat is grey");
  await page.getByPlaceholder("Type orbit to confirm").fill("orbit");
  await button(page, "Erase the bot").click();
  await shows(card(page, "Memories"), "No memories");
  await station.call("POST", "/api/perception/memories", { text: "My cat is black" });
  await shows(card(page, "Memories"), "My cat is black");
});
