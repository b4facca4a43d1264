import { expect, test } from "vitest";
import type { Recorded } from "../../src/api/types";
import { markTop } from "../../src/timeline/lanes";
import { toMarks } from "../../src/timeline/marks";
import { markAt, toRows } from "../../src/timeline/rows";
import { around, Scale } from "../../src/timeline/scale";
import { serves } from "../../src/timeline/slice";
import { event, timings } from "./events";

const [utteranceId, turnId] = ["mic:1", "turn:1"];

function drawn(...events: Recorded[]): string[] {
  return toMarks(events).map(
    ({ start, end, label, hollow }) => `${start}-${end} ${hollow ? `(${label})` : label}`,
  );
}

test("an utterance lies where its sound was, and is hollow once dropped", () => {
  expect(
    drawn(
      event(150, "microphone", "onset", { utteranceId, startedAt: 100 }),
      event(990, "microphone", "transcript", {
        utteranceId,
        startedAt: 100,
        endedAt: 600,
        text: "hm",
      }),
      event(990, "verdict", "verdict", { utteranceId, verdict: "skip:low-confidence" }),
    ),
  ).toEqual(["100-600 (hm)", "990-990 dropped · low-confidence"]);
});

test("a transcript finds its sound, though the next has begun", () => {
  expect(
    drawn(
      event(150, "microphone", "onset", { utteranceId, startedAt: 100 }),
      event(850, "microphone", "onset", { utteranceId: "mic:2", startedAt: 800 }),
      event(990, "microphone", "transcript", {
        utteranceId,
        startedAt: 100,
        endedAt: 600,
        text: "hi",
      }),
    ),
  ).toEqual(["100-600 hi", "800-Infinity (sound)"]);
});

test("a mode lasts until the next, and the last one goes on", () => {
  expect(
    drawn(
      event(1, "mode", "mode", { mode: "thinking" }),
      event(5, "mode", "mode", { mode: "speaking" }),
    ),
  ).toEqual(["1-5 thinking", "5-Infinity speaking"]);
});

test("speech that was cut shows as played and unplayed parts", () => {
  expect(
    drawn(
      event(0, "voice", "piece", { turnId, startedAt: 0, endedAt: 1000, text: "One," }),
      event(9, "voice", "piece", { turnId, startedAt: 1000, endedAt: 2000, text: "two." }),
      event(400, "voice", "playbackEnd", { turnId }),
    ),
  ).toEqual(["0-400 One,", "1000-2000 (two.)", "400-1000 (not played)"]);
});

test("the next reply takes the place of speech that was never played", () => {
  expect(
    drawn(
      event(0, "voice", "piece", { turnId, startedAt: 0, endedAt: 1000, text: "One," }),
      event(9, "voice", "piece", { turnId, startedAt: 1000, endedAt: 2000, text: "two." }),
      event(400, "voice", "playbackEnd", { turnId }),
      event(700, "voice", "piece", { turnId: "next", startedAt: 700, endedAt: 1500, text: "Yes?" }),
    ),
  ).toEqual(["0-400 One,", "400-700 (not played)", "700-1500 Yes?"]);
});

test("a discarded draft and a request cut by its turn's end are hollow", () => {
  expect(
    drawn(
      event(0, "model", "request", { turnId: "draft", attempt: 1 }),
      event(80, "model", "draftDiscard", { turnId: "draft" }),
      event(100, "model", "turnOpen", { turnId, text: "hello" }),
      event(100, "model", "request", { turnId, attempt: 1 }),
      event(300, "model", "turnEnd", { turnId, state: "interrupted", timings }),
    ),
  ).toEqual(["0-80 (draft discarded)", "100-300 interrupted · hello", "100-300 (request)"]);
});

test("a row finds a long span that began well before the range", () => {
  const spans = [
    [0, 9000],
    [10, 20],
    [5000, 5100],
    [9500, 9600],
  ];
  const heard = spans.map(([startedAt, endedAt], index) =>
    event(0, "microphone", "transcript", { utteranceId: `${index}`, startedAt, endedAt }),
  );
  const [row] = toRows(toMarks(heard));
  expect(row?.within({ from: 4000, to: 6000 }).map(({ start }) => start)).toEqual([0, 5000]);
});

test("a click finds a moment by its label, and only in its own row", () => {
  const rows = toRows(toMarks([event(100, "verdict", "verdict", { verdict: "turn:start" })]));
  const scale = new Scale({ from: 0, to: 1000 }, 1000);
  const y = markTop("verdict", 0) + 5;
  expect(markAt(rows, scale, 0, 140, y)?.label).toBe("turn:start");
  expect(markAt(rows, scale, 0, 400, y)).toBeUndefined();
  expect(markAt(rows, scale, 0, 100, markTop("tool", 0))).toBeUndefined();
});

test("more is loaded before a pan reaches the edge of what is there", () => {
  const slice = { from: 0, to: 3000, events: [] };
  expect(serves(slice, around(1500, 1000))).toBe(true);
  expect(serves(slice, around(2400, 1000))).toBe(false);
});

test("a capture is a span, which a turn ends if a restart left it with no stop", () => {
  const marks = toMarks([
    event(10, "mode", "capture", { on: true }),
    event(20, "mode", "capture", { on: false }),
    event(30, "mode", "capture", { on: true }),
    event(40, "model", "turnOpen", { turnId: "again", cause: "replay" }),
    event(50, "model", "turnEnd", { turnId: "again", state: "done", timings }),
  ]);
  expect(marks).toMatchObject([
    { label: "capture", start: 10, end: 20 },
    { label: "capture", start: 30, end: 40 },
    { label: "▶ replay · turn" },
  ]);
});

test("pictures, summaries, fallbacks and erasures are marked for what they are", () => {
  const marks = toMarks([
    event(1, "tool", "picture", { type: "tool:picture", peer: "eye" }),
    event(2, "memory", "memory", { type: "memory:summary", quotes: [], offered: 3 }),
    event(3, "system", "fallback", { type: "fallback:llm", why: "no answer" }),
    event(4, "system", "erased", { type: "journal:erased" }),
  ]);
  expect(marks).toMatchObject([
    { label: "📷 tool:picture eye" },
    { label: "memory:summary kept 0 of 3 offered", lane: "memory" },
    { label: "fallback:llm no answer", tone: "warn" },
    { tone: "bad" },
  ]);
});
