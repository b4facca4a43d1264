import { readFile } from "node:fs/promises";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import type { Schemas } from "../../src/api/types";
import { EXPRESSIONS } from "../../src/face/expressions";
import { button, shows, useStudio } from "./fixture";
import { recordSpeech, watchPlayback, writeSilence } from "./speech";

const { station, open } = useStudio();
const JPEG = [0xff, 0xd8];

const status = (page: Page) => page.getByRole("status");

async function transports(bot: string): Promise<string[] | undefined> {
  const { bots } = await station.call<Schemas["Bots"]>("GET", "/api/bots");
  return bots.find(({ name }) => name === bot)?.peers.map(({ transport }) => transport);
}

async function start(bot: string, microphone?: string): Promise<Page> {
  await station.configure(bot);
  // The browser's own fake sound is a beep, which could be taken for speech.
  const page = await open(`/face?bot=${bot}`, {
    microphone: microphone ?? (await writeSilence(station)),
  });
  await button(page, "Start").click();
  await shows(status(page), /Tap to|Listening|Thinking/);
  return page;
}

test("speech over WebRTC is answered in audio, and the turn is on the timeline", async () => {
  const speech = await recordSpeech(station, "What time is it?");
  await station.configure("phone", { CONV_ALWAYS_ADDRESSED: true });
  const page = await start("phone", speech);
  const received = await page.locator("audio").evaluateHandle((player: HTMLAudioElement) => {
    const context = new AudioContext();
    const analyser = new AnalyserNode(context, { fftSize: 32_768 });
    context.createMediaStreamSource(player.srcObject as MediaStream).connect(analyser);
    return { player, analyser };
  });
  const peak = (): Promise<number> =>
    received.evaluate(({ player, analyser }) => {
      const samples = new Float32Array(analyser.fftSize);
      analyser.getFloatTimeDomainData(samples);
      return player.paused ? 0 : Math.max(...samples);
    });
  await expect.poll(peak).toBeGreaterThan(0.05);
  expect(await transports("phone")).toContain("webrtc");

  const [spoken] = await station.events("phone", "tts:start");
  await page.goto(`/?bot=phone#timeline?event=${spoken?.seq}`);
  await shows(page.getByRole("article", { name: "Utterance" }), /time/i);
  await shows(page.getByRole("article", { name: "Turn" }), "Time to first sound");
  expect(await page.getByRole("article", { name: "Utterance" }).innerText()).not.toContain("💉");
});

test("where WebRTC cannot be had, speech goes over a WebSocket", async () => {
  const microphone = await recordSpeech(station, "What time is it?");
  await station.configure("tunnelled", { CONV_ALWAYS_ADDRESSED: true });
  const page = await open("/face?bot=tunnelled", { microphone });
  await page.route("**/api/webrtc/**", (route) => route.abort());
  const peak = await watchPlayback(page);
  await button(page, "Start").click();
  await expect.poll(peak).toBeGreaterThan(0.05);
  await page.goto("/?bot=tunnelled#timeline");
  await shows(page.getByRole("region", { name: "Events" }), /turn:start\s+.*time/i);
});

test("with the microphone blocked, the face says so and still takes the voice", async () => {
  await station.configure("deaf");
  const page = await open("/face?bot=deaf");
  await page.evaluate(() => {
    navigator.mediaDevices.getUserMedia = () =>
      Promise.reject(new DOMException("", "NotAllowedError"));
  });
  await button(page, "Start").click();
  await shows(page.getByRole("alert"), "microphone is blocked");
  await expect
    .poll(() => station.call("GET", "/api/brain/deaf/conversation"))
    .toMatchObject({ output: "device" });
});

test("the face says when the station has muted its bot", async () => {
  const page = await start("private");
  await station.configure("private", { PERCEPTION_MUTE: true });
  await shows(status(page), "Muted at the station");
  await station.configure("private", { PERCEPTION_MUTE: false });
  await shows(status(page), "Tap to talk");
});

test("the face shows every expression, reports it, and can be filmed", async () => {
  await station.configure("actor");
  const page = await open("/face?bot=actor");
  await shows(status(page), "Start to");
  const path = "/api/brain/actor/debug/face";
  for (const expression of EXPRESSIONS) {
    await station.call("POST", path, { expression });
    await expect
      .poll(() => station.call("GET", path))
      .toMatchObject({ shown: expression, output: "device" });
  }
  const { files } = await station.call<Schemas["Filmed"]>("POST", `${path}/film`, {
    count: 2,
    everyMs: 50,
  });
  const pictures = await Promise.all(files.map((file) => readFile(file)));
  expect(pictures.map((picture) => [...picture.subarray(0, 2)])).toEqual([JPEG, JPEG]);
});

test("a tap, a long press, the text box and the camera reach the station", async () => {
  await station.configure("touched", { CONV_LISTEN_MS: 600_000 });
  const page = await start("touched");
  const inputs = async (): Promise<string[]> =>
    (await station.events("touched", "input:*")).map(({ type }) => type);
  await page.locator(".touch").press("Enter");
  await shows(status(page), "Listening");
  await page.mouse.move(400, 300);
  await page.mouse.down();
  await expect.poll(inputs).toEqual(["input:tap", "input:palm"]);
  await page.mouse.up();

  await button(page, "Type").click();
  await page.getByRole("textbox").fill("what is 12 times 7");
  await page.keyboard.press("Enter");
  await station.call("POST", "/api/brain/touched/debug/face/say", { text: "what time is it" });
  await expect
    .poll(() => station.events("touched", "stt:final"))
    .toMatchObject([
      { text: "what is 12 times 7", via: "phone:turn-request" },
      { text: "what time is it", via: "phone:turn-request" },
    ]);
  expect(await inputs()).toHaveLength(2);

  await button(page, "Camera").click();
  const frame = async (): Promise<number[]> => {
    const response = await fetch(`${station.url}/api/perception/frame/face-touched`);
    return [...new Uint8Array(await response.arrayBuffer(), 0, 2)];
  };
  await expect.poll(frame).toEqual(JPEG);
  await button(page, "Mute").click();
  await shows(status(page), /^Muted$/);
});

test("a muted face page is reported as muted, and not as a dead microphone", async () => {
  const page = await start("muted");
  await button(page, "Mute").click();
  // The control's silence starts later, so its event shows that the timeout has passed for both.
  await start("silent");
  await expect.poll(() => station.events("silent", "mic:silent")).toHaveLength(1);
  await shows(status(page), /^Muted$/);
  await page.goto("/?bot=muted");
  await shows(page.getByRole("log"), "Muted on the face page");
  expect(await page.getByRole("log").innerText()).not.toContain("no signal");
});

test("text that is sent as the link stalls is kept, and can be sent again", async () => {
  await station.configure("stalled");
  const page = await open("/", { microphone: await writeSilence(station) });
  let isStalled = false;
  await page.routeWebSocket(/\/ws\/peer/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((message) => isStalled || server.send(message));
  });
  await page.goto("/face?bot=stalled");
  await button(page, "Start").click();
  await button(page, "Type").click();
  await shows(status(page), "Tap to talk");
  const textBox = page.getByRole("textbox");
  await textBox.fill("what time is it");
  isStalled = true;
  await button(page, "Send").click();
  await shows(page.getByRole("alert"), "send it again");
  isStalled = false;
  expect(await textBox.inputValue()).toBe("what time is it");
  await button(page, "Send").click();
  await expect.poll(() => textBox.inputValue()).toBe("");
  await expect.poll(() => station.events("stalled", "stt:final")).toHaveLength(1);
});

test("a closed face page loses its call with its socket, and Home then plays replies", async () => {
  const face = await start("abandoned");
  await expect.poll(() => transports("abandoned")).toContain("webrtc");
  await face.close();
  await expect.poll(() => transports("abandoned")).not.toContain("ws-peer");
  // WebRTC alone would time out only after 10 to 15 s.
  await expect.poll(() => transports("abandoned"), { timeout: 5000 }).toEqual([]);

  const page = await open("/?bot=abandoned");
  const peak = await watchPlayback(page);
  await button(page, "Play replies here").waitFor();
  await page.getByRole("textbox", { name: "Say" }).fill("what is 12 times 7");
  await button(page, "Say").click();
  await expect.poll(peak).toBeGreaterThan(0.05);
  await expect
    .poll(() => station.events("abandoned", "turn:end"))
    .toMatchObject([{ state: "done", heard: "That is 84." }]);

  await start("abandoned");
  await expect
    .poll(async () => (await transports("abandoned"))?.sort())
    .toEqual(["webrtc", "ws-peer"]);
});

test("a mistyped name creates a bot only when asked to, and that bot survives a restart", async () => {
  const page = await open("/face?bot=orbti");
  await shows(status(page), "There is no bot named “orbti”");
  expect(await transports("orbti")).toBeUndefined();
  await button(page, "Create it").click();
  await shows(status(page), "Start to");
  await station.halt();
  await shows(status(page), "Connecting to the station");
  await station.start();
  await shows(status(page), "Start to");
});

test("a deleted bot stays deleted under its face page and a Studio tab", async () => {
  const face = await start("deleted");
  const studio = await open("/?bot=deleted");
  await shows(studio.getByRole("status", { name: "Mode" }), /idle/i);
  await station.call("DELETE", "/api/bots/deleted");
  await shows(status(face), "The bot “deleted” has been deleted");
  await shows(studio.getByRole("main"), "The bot “deleted” has been deleted");
  // The second attempt starts only after the first has been refused.
  await face.waitForEvent("websocket");
  await face.waitForEvent("websocket");
  expect(await transports("deleted")).toBeUndefined();
});

test("the face comes back after a restart, and gives way to a newer one", async () => {
  const page = await start("loyal");
  await station.halt();
  await shows(status(page), "Connecting to the station");
  await station.start();
  await shows(status(page), "Tap to talk");
  await open("/face?bot=loyal");
  await shows(page.getByRole("alert"), "taken over");
  await button(page, "Use this screen").waitFor();
});
