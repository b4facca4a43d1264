import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import type { Schemas } from "../../src/api/types";
import { button, shows, useStudio } from "./fixture";
import { startRelay } from "./relay";

const { station, open } = useStudio();

function state(bot: string): Promise<Schemas["BodyReport"]> {
  return station.call("GET", `/api/bodylink/state?bot=${bot}`);
}

test("a slider moves its joint, and a trim is saved", async () => {
  await station.configure("mover");
  const page = await open("/?bot=mover#body");
  const neck = page.getByRole("group", { name: "neck" });
  await neck.getByRole("slider").fill("-30");
  await shows(neck.locator("figcaption"), "−30°");
  await neck.getByLabel("Trim").fill("2.5");
  await page.keyboard.press("Enter");
  await expect
    .poll(() => state("mover"))
    .toMatchObject({ parts: { neck: { degrees: -30, trim: 2.5 } } });
});

test("the emergency stop works from any view, and holds until it is released", async () => {
  await station.configure("halted");
  const page = await open("/?bot=halted#config");
  await button(page, "Emergency stop").dblclick();
  await shows(page.getByRole("alert"), "Every joint is held");
  await page.getByRole("link", { name: "Body" }).click();
  await expect.poll(() => page.getByRole("slider").first().isDisabled()).toBe(true);
  expect((await state("halted")).estop).toBe(true);
  await button(page, "Release").click();
  await expect.poll(() => page.getByRole("slider").first().isEnabled()).toBe(true);
  expect((await state("halted")).estop).toBe(false);
});

interface Peer {
  send: (message: object) => void;
  /** While true, a `stop` is not acknowledged, and its id goes to `ignoredStopIds`. */
  frozen: boolean;
  ignoredStopIds: number[];
}

/** Connects a body with one narrow joint. */
async function connectPeer(bot: string): Promise<Peer> {
  const socket = new WebSocket(`${station.url.replace("http", "ws")}/ws/peer?bot=${bot}`);
  onTestFinished(() => socket.terminate());
  const send = (message: object): void => socket.send(JSON.stringify(message));
  const peer: Peer = { send, frozen: false, ignoredStopIds: [] };
  socket.on("message", (data) => {
    const { type, id, name } = JSON.parse(String(data));
    if (peer.frozen && name === "stop") peer.ignoredStopIds.push(id);
    else if (type === "command") send({ type: "ack", id });
  });
  await once(socket, "open");
  send({ type: "hello", id: "arm", roles: ["body"], joints: { elbow: { min: -10, max: 10 } } });
  await once(socket, "message");
  return peer;
}

test("arrow keys move a narrow joint", async () => {
  await connectPeer("narrow");
  const page = await open("/?bot=narrow#body");
  await page.getByRole("slider", { name: "Move elbow" }).press("ArrowRight");
  await expect.poll(() => state("narrow")).toMatchObject({ parts: { elbow: { target: 0.2 } } });
});

test("a frozen body is not shown as held until it acknowledges the stop", async () => {
  const peer = await connectPeer("frozen");
  const page = await open("/?bot=frozen#body");
  peer.frozen = true;
  await button(page, "Emergency stop").click();
  await shows(page.getByRole("alert"), /Not confirmed.*the body has not acknowledged it/);
  await shows(page.locator("figcaption"), "not live");
  expect(await page.locator("body").innerText()).not.toMatch(/\bheld\b/i);

  peer.frozen = false;
  for (const id of peer.ignoredStopIds) peer.send({ type: "ack", id });
  await button(page, "Emergency stop").click();
  await shows(page.getByRole("alert"), "Every joint is held");
});

test("on a stalled link, a stop is not confirmed within a second and the dial is not live", async () => {
  await station.configure("stalled");
  const relay = await startRelay(station.url);
  const page = await open("about:blank");
  await page.clock.install();
  await page.goto(`${relay.url}/?bot=stalled#body`);
  const parts = { foot: { degrees: 90, durationMs: 60_000 } };
  await station.call("POST", "/api/bodylink/command?bot=stalled", { parts });
  await shows(page.getByRole("region", { name: "Status" }), "The console");

  relay.stalled = true;
  await page.clock.pauseAt(Date.now() + 1000);
  await button(page, "Emergency stop").dispatchEvent("click");
  await page.clock.runFor(999);
  await shows(page.getByRole("alert"), /Not confirmed.*The station has not answered/);
  await shows(page.locator("figcaption"), "not live");
  expect((await state("stalled")).moving).toBe(true);

  relay.stalled = false;
  await page.clock.resume();
  await button(page, "Emergency stop").click();
  await shows(page.getByRole("alert"), "Every joint is held");
});

test("a fault is shown until the body has recovered", async () => {
  const { send } = await connectPeer("jammed");
  const page = await open("/?bot=jammed#body");
  send({ type: "fault", kind: "stall", message: "the elbow is stuck" });
  await shows(page.getByRole("alert"), "The elbow is stuck");
  await button(page, "Recover").click();
  await expect.poll(() => page.getByRole("slider", { name: "Move elbow" }).isEnabled()).toBe(true);
});

test("a stop that did not reach the station says so", async () => {
  const page = await open("/");
  await button(page, "Emergency stop").waitFor();
  await page.context().setOffline(true);
  await button(page, "Emergency stop").click();
  await shows(page.getByRole("alert"), "Not confirmed");
});
