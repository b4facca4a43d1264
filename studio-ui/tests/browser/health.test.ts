import { test } from "vitest";
import { card, panel, shows, useStudio } from "./fixture";
import { serveModel } from "./model";

const { station, open } = useStudio();

test("a flag leads to the worst turn, and a measure to its events", async () => {
  await station.call("PATCH", "/api/config", { HEALTH_SLOW_MS: 1, HEALTH_MIN_SAMPLES: 1 });
  await station.configure("ill", { LLM_URL: await serveModel("At last."), LLM_MODEL: "mock" });
  await station.inject("ill", "debug/say", { text: "hello" });
  await station.inject("ill", "debug/hear", { text: "mumble", confTier: "shaky" });
  const page = await open("/?bot=ill#health");
  await shows(card(page, "Flags"), /\d flags in the last day[\s\S]*over the limit of 1 ms/);
  await shows(card(page, "Worst turns"), "Spoke after");
  await card(page, "Flags").getByRole("link", { name: "first sound" }).click();
  await shows(panel(page, "Turn"), "At last.");
  await page.goBack();
  await card(page, "Flags").getByRole("link", { name: "unclear" }).click();
  await shows(card(page, "Events"), /1 result[\s\S]*mumble/);
});

test("a banner shows for as long as the station cannot record", async () => {
  const page = await open("/#timeline");
  const json = { ok: true, recording: false, problem: "the disk is full" };
  await page.route("**/healthz", (route) => route.fulfill({ json }));
  const banner = page.getByRole("alert").filter({ hasText: "Not recording" });
  await shows(banner, "The disk is full.");
  await page.unroute("**/healthz");
  await banner.waitFor({ state: "detached" });
});
