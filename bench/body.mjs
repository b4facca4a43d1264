// Measures, at a peer, how soon an emergency stop arrives and how near its word a cue does, while
// four other bots talk and a recording is transcribed over and over.
// Usage: node body.mjs SPEECH.wav [http://127.0.0.1:8099]

import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

const [, , speech, station = "http://127.0.0.1:8099"] = process.argv;
const STOPS = 1000;
const REPLIES = 10;
const REPLY = "Let me see now, [turn] there is one to the left, and [turn] another on the right.";

const call = async (method, path, body) => {
  const response = await fetch(station + path, { method, body });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
};
const post = (path, body) => call("POST", path, JSON.stringify(body));
const socket = (path) => new WebSocket(station.replace("http", "ws") + path);

const model = createServer((_, response) => {
  const chunk = { choices: [{ delta: { content: REPLY }, finish_reason: "stop" }] };
  response.setHeader("content-type", "text/event-stream");
  response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
}).listen(0, "127.0.0.1");
await new Promise((resolve) => model.on("listening", resolve));
const others = ["load1", "load2", "load3", "load4"];
for (const bot of ["bench", ...others]) {
  const LLM_URL = `http://127.0.0.1:${model.address().port}/v1`;
  await call("PATCH", `/api/config?bot=${bot}`, JSON.stringify({ LLM_URL }));
}

let onCommand = () => {};
const peer = socket("/ws/peer");
const joints = { arm: { min: -90, max: 90 } };
const gestures = { turn: [{ part: "arm", degrees: 10 }] };
const hello = { type: "hello", bot: "bench", id: "bench", roles: ["body"], joints, gestures };
peer.onopen = () => peer.send(JSON.stringify(hello));
peer.onmessage = ({ data }) => {
  const [at, { type, id, name }] = [performance.now(), JSON.parse(data)];
  if (type !== "command") return;
  peer.send(JSON.stringify({ type: "ack", id }));
  onCommand(name, at);
};

// As a speaker with no buffer does: each frame plays when it arrives, or when the last one ends.
let frames = [];
const speaker = socket("/ws/audio/bench");
speaker.binaryType = "arraybuffer";
speaker.onmessage = ({ data }) => {
  if (typeof data === "string") return;
  const last = frames.at(-1) ?? { at: 0, offset: 0, ms: 0 };
  const at = Math.max(performance.now(), last.at + last.ms);
  frames.push({ at, offset: last.offset + last.ms, ms: data.byteLength / 32 });
};

const forever = async (work) => {
  for (;;) await work();
};
for (const bot of others) forever(() => post("/debug/say?wait=true", { bot, text: "Go on." }));
const recording = readFileSync(speech);
forever(() => call("POST", "/transcribe", recording));
await sleep(2000);

const stops = [];
while (stops.length < STOPS) {
  const arrived = new Promise((resolve) => (onCommand = (name, at) => name === "stop" && resolve(at)));
  const sent = performance.now();
  await post("/api/bodylink/estop?bot=bench", { on: true });
  stops.push((await arrived) - sent);
  await post("/api/bodylink/estop?bot=bench", { on: false });
  await sleep(10);
}

const cues = [];
for (let reply = 0; reply < REPLIES; reply++) {
  const moves = [];
  onCommand = (name, at) => name === "move" && moves.push(at);
  frames = [];
  await post("/debug/say?wait=true", { bot: "bench", text: "Where?" });
  const query = "bot=bench&type=tts:start,tts:piece&newest=true&limit=20";
  const { events } = await call("GET", `/api/observability/events?${query}`);
  let offset = 0;
  for (const piece of events.slice(events.findLastIndex(({ type }) => type === "tts:start") + 1)) {
    if (/^(there|another)/.test(piece.text)) {
      cues.push(Math.abs(moves.shift() - frames.find((frame) => frame.offset >= offset).at));
    }
    offset += piece.endedAt - piece.startedAt;
  }
}

for (const [name, values] of Object.entries({ "emergency stop": stops, "cue error": cues })) {
  values.sort((a, b) => a - b);
  const at = (share) => values[Math.ceil(share * values.length) - 1].toFixed(1);
  console.log(`${name}, ${values.length} times: p50 ${at(0.5)}, p99 ${at(0.99)}, max ${at(1)} ms`);
}
process.exit();
