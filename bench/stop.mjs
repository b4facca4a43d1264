// Measures how soon a spoken "stop" halts a moving body, and how often other speech halts it.
// It streams recordings in real time to a running station, and needs `sox` to decode them.
// Usage: node stop.mjs --stops DIR_OR_FILE... --speech DIR_OR_FILE... [--url http://127.0.0.1:8099]
//          [--condition NAME]... [--rounds 1] [--seed 1]
// A condition is `quiet`, `12db` (speech that far below the stop), `16callers`, both as
// `12db+16callers`, or `false` (the speech alone, once through).

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const SAMPLES_PER_MS = 16;
const FRAME_SAMPLES = 20 * SAMPLES_PER_MS;
const STOP_RMS = 0.08;
const NOISE_PEAK = 0.0017;
const TARGET_MS = 1000;
const TRIAL_TIMEOUT_MS = 3000;

const { values: options, tokens } = parseArgs({
  allowPositionals: true,
  tokens: true,
  options: {
    stops: { type: "boolean" },
    speech: { type: "boolean" },
    url: { type: "string", default: "http://127.0.0.1:8099" },
    condition: {
      type: "string",
      multiple: true,
      default: ["quiet", "12db", "24db", "16callers", "32callers", "false"],
    },
    rounds: { type: "string", default: "1" },
    seed: { type: "string", default: "1" },
  },
});

let randomState = Number(options.seed);
function getRandom() {
  randomState = (randomState * 48271) % 2147483647;
  return randomState / 2147483647;
}

/** The audio files among the paths that follow `--name`. */
function listFiles(name) {
  const isGiven = (token) =>
    token.kind === "positional" &&
    tokens.findLast(({ kind, index }) => kind === "option" && index < token.index)?.name === name;
  const expand = (path) =>
    statSync(path).isDirectory()
      ? readdirSync(path).filter((file) => /\.(flac|wav)$/i.test(file)).sort().map((file) => join(path, file))
      : [path];
  const files = tokens.filter(isGiven).flatMap(({ value }) => expand(value));
  if (files.length === 0) throw new Error(`--${name} needs at least one WAV or FLAC file`);
  return files;
}

/** Speech is the frames within 20 dB of the loudest. The clip is scaled so that their RMS is 1. */
function readClip(path) {
  const format = ["-t", "f32", "-r", "16000", "-c", "1", "-"];
  const bytes = execFileSync("sox", ["-V1", path, ...format], { maxBuffer: 1 << 30 });
  const samples = new Float32Array(new Uint8Array(bytes).buffer);
  const energies = Array.from({ length: samples.length / FRAME_SAMPLES }, (_, index) => {
    const frame = samples.subarray(index * FRAME_SAMPLES, (index + 1) * FRAME_SAMPLES);
    return frame.reduce((sum, sample) => sum + sample * sample, 0) / FRAME_SAMPLES;
  });
  const threshold = Math.max(...energies) / 100;
  const isSpeech = (energy) => energy >= threshold;
  const speech = energies.filter(isSpeech);
  const rms = Math.sqrt(speech.reduce((sum, energy) => sum + energy) / speech.length);
  return {
    name: basename(path),
    samples: samples.map((sample) => sample / rms),
    start: energies.findIndex(isSpeech) * FRAME_SAMPLES,
    end: (energies.findLastIndex(isSpeech) + 1) * FRAME_SAMPLES,
  };
}

/** Joins the speech of `clips`, with `gapMs` of silence after each. */
function joinClips(clips, gapMs) {
  const gap = new Float32Array(gapMs * SAMPLES_PER_MS);
  const parts = clips.flatMap(({ samples, start, end }) => [samples.slice(start, end), gap]);
  return new Float32Array(new Uint8Array(Buffer.concat(parts.map(({ buffer }) => Buffer.from(buffer)))).buffer);
}

async function callApi(method, path, body) {
  const response = await fetch(options.url + path, { method, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.json();
}

async function openSocket(path) {
  const socket = new WebSocket(options.url.replace("http", "ws") + path);
  await once(socket, "open");
  return socket;
}

/** Streams `background` in a loop at the RMS level `gain`, in real time, until it is closed. */
async function openMicrophone(bot, background, gain) {
  const socket = await openSocket(`/ws/audio/${bot}`);
  const [openedAt, offset] = [performance.now(), Math.floor(getRandom() * background.length)];
  let [position, overlay] = [0, { samples: [], position: 0 }];
  const timer = setInterval(() => {
    while (position + FRAME_SAMPLES <= (performance.now() - openedAt) * SAMPLES_PER_MS) {
      const frame = new Int16Array(FRAME_SAMPLES);
      for (let index = 0; index < FRAME_SAMPLES; index++, position++) {
        const sample =
          gain * background[(offset + position) % background.length] +
          STOP_RMS * (overlay.samples[position - overlay.position] ?? 0) +
          NOISE_PEAK * (2 * Math.random() - 1);
        frame[index] = 32767 * Math.max(-1, Math.min(1, sample));
      }
      socket.send(frame);
    }
  }, 10);
  return {
    /** Mixes in `clip` from now on, and returns the time at which its first sample is due. */
    playClip({ samples }) {
      overlay = { samples, position };
      return openedAt + position / SAMPLES_PER_MS;
    },
    close() {
      clearInterval(timer);
      socket.close();
    },
  };
}

/** A body peer that acknowledges every command, and records when each `stop` arrives. */
async function openBody(bot) {
  const socket = await openSocket("/ws/peer");
  const stopTimes = [];
  socket.onmessage = ({ data }) => {
    const { type, id, name } = JSON.parse(data);
    if (name === "stop") stopTimes.push(performance.now());
    if (type === "command") socket.send(JSON.stringify({ type: "ack", id }));
  };
  const joints = { arm: { min: -90, max: 90 } };
  socket.send(JSON.stringify({ type: "hello", bot, id: "bench", roles: ["body"], joints }));
  await once(socket, "message");
  let degrees = 90;
  return {
    stopTimes,
    startMove() {
      stopTimes.length = 0;
      degrees = -degrees;
      const parts = { arm: { degrees, durationMs: 60_000 } };
      return callApi("POST", `/api/bodylink/command?bot=${bot}`, { parts });
    },
    close: () => socket.close(),
  };
}

/** Each trial starts a move, and says "stop" 1.5 to 2.5 s into it. */
async function measureStops(body, microphone, stops) {
  const trials = [];
  for (const clip of Array(Number(options.rounds)).fill(stops).flat()) {
    do {
      await body.startMove();
      await sleep(1500 + 1000 * getRandom());
    } while (body.stopTimes.length > 0);
    const playedAt = microphone.playClip(clip);
    const [start, end] = [clip.start, clip.end].map((index) => playedAt + index / SAMPLES_PER_MS);
    while (body.stopTimes.length === 0 && performance.now() < end + TRIAL_TIMEOUT_MS) await sleep(20);
    const haltedAt = body.stopTimes[0] >= start ? body.stopTimes[0] : Infinity;
    trials.push({ name: clip.name, fromStart: haltedAt - start, fromEnd: haltedAt - end });
    // The utterance of this stop must have ended before the next move.
    await sleep(1500);
  }
  const summarize = (key) => {
    const delays = trials.map((trial) => trial[key]).sort((a, b) => a - b);
    const count = delays.filter((delay) => delay <= TARGET_MS).length;
    return `${count} of ${trials.length} (median ${Math.round(delays[delays.length >> 1])} ms)`;
  };
  const missed = trials.filter(({ fromEnd }) => fromEnd > TARGET_MS).map(({ name }) => name);
  return (
    `halted within ${TARGET_MS} ms of the word's end: ${summarize("fromEnd")}; ` +
    `of its start: ${summarize("fromStart")}; missed: ${missed.join(" ") || "none"}`
  );
}

async function countFalseHalts(body, durationMs) {
  let haltCount = 0;
  for (const end = performance.now() + durationMs; performance.now() < end; ) {
    await body.startMove();
    const renewAt = Math.min(end, performance.now() + 50_000);
    while (body.stopTimes.length === 0 && performance.now() < renewAt) await sleep(20);
    haltCount += Math.min(body.stopTimes.length, 1);
  }
  return `${haltCount} halts in ${Math.round(durationMs / 1000)} s of speech`;
}

const [stops, speech] = ["stops", "speech"].map((name) => listFiles(name).map(readClip));
const [radio, callerSpeech] = [joinClips(speech, 0), joinClips(speech, 2000)];
for (const condition of options.condition) {
  const [belowDb, callerCount] = [/(\d+)db/, /(\d+)callers/].map((it) => it.exec(condition)?.[1]);
  if (!belowDb && !callerCount && !["quiet", "false"].includes(condition)) {
    throw new Error(`unknown --condition ${condition}`);
  }
  const callers = [];
  for (let index = 0; index < Number(callerCount ?? 0); index++) {
    await callApi("PATCH", `/api/config?bot=caller${index}`, { CONV_ALWAYS_ADDRESSED: true });
    callers.push(await openMicrophone(`caller${index}`, callerSpeech, STOP_RMS));
  }
  const gain = condition === "false" ? 1 : belowDb ? 10 ** (-belowDb / 20) : 0;
  await callApi("PATCH", "/api/config?bot=bench", {});
  const body = await openBody("bench");
  const microphone = await openMicrophone("bench", radio, STOP_RMS * gain);
  if (callerCount) await sleep(10_000);
  const result = await (condition === "false"
    ? countFalseHalts(body, radio.length / SAMPLES_PER_MS)
    : measureStops(body, microphone, stops));
  console.log(`${condition}: ${result}`);
  await callApi("POST", "/api/bodylink/estop?bot=bench", { on: true });
  await callApi("POST", "/api/bodylink/estop?bot=bench", { on: false });
  for (const connection of [body, microphone, ...callers]) connection.close();
}
process.exit();
