import { expect, test } from "vitest";
import type { Entry } from "../../src/api/types";
import { judgedDuring } from "../../src/capture/utterances";
import { grouped } from "../../src/config/groups";
import { amount, turnLink } from "../../src/health/measures";
import { erasedWords } from "../../src/privacy/erased";
import { stopwatch } from "../../src/ui/format";
import { toFields, toRange } from "../../src/ui/RangeFields";
import { reachOf } from "../../src/ui/Reach";
import { event } from "./events";

test.each([
  [["brain"], "only the brain, never the ring"],
  [["ring"], "only the ring, never the brain"],
  [["face"], "only the face"],
  [["perception", "ring", "brain"], "perception, the ring and the brain"],
])("%j is reached", (stages, words) => {
  expect(reachOf(stages)).toBe(words);
});

test("a capture lists its own verdicts, with one that came just after its end", () => {
  const events = [
    event(5, "verdict", "verdict", { verdict: "skip:recording" }),
    event(15, "verdict", "verdict", { verdict: "skip:too-short" }),
    event(21, "verdict", "verdict", { verdict: "skip:recording" }),
    event(30, "verdict", "verdict", { verdict: "turn:start" }),
  ];
  expect(judgedDuring({ startedAt: 10, endedAt: 20 }, events).map(({ at }) => at)).toEqual([
    21, 15,
  ]);
  expect(judgedDuring({}, events)).toEqual([]);
  expect(stopwatch(605_999)).toBe("10:05");
});

test("a range is widened to whole seconds, and has to run forwards", () => {
  const noon = Date.UTC(2027, 0, 4, 12);
  const fields = toFields({ from: noon + 900, to: noon + 1100 });
  expect(toRange(fields)).toEqual({ from: noon, to: noon + 2000 });
  expect(toRange({ From: fields.To, To: fields.From })).toBeUndefined();
  expect(toRange({ ...fields, From: "" })).toBeUndefined();
});

test("an erasure is told in full", () => {
  const erased = { events: 12, clips: 1, snapshots: 0, pictures: 0, memories: 2, takes: ["hall"] };
  expect(erasedWords({ ...erased, replies: 0, trimmedTakes: [], unreadableTakes: [] })).toBe(
    "12 events, 1 clip, 0 snapshots, 0 pictures, 2 memories, 1 take (hall)",
  );
});

test("a measure is shown in its unit, and a bad turn leads to itself", () => {
  const shown = [amount(null, "ms"), amount(0, "count"), amount(2500, "ms"), amount(50, "percent")];
  expect(shown).toEqual(["–", "0", "2.5 s", "50 %"]);
  const turn = { turnId: "turn:1", startedAt: 6000, at: 7000, state: "failed" as const, why: "" };
  expect(turnLink(turn)).toBe("#timeline?from=1000&to=12000&turn=turn%3A1");
});

test.each([
  ["FALLBACK_AFTER_MS", "Language model"],
  ["STT_URL", "Speech recogniser"],
  ["STT_ENDPOINT_MS", "Hearing"],
  ["PERCEPTION_MUTE", "Perception and memory"],
  ["PERCEPTION_ENRICH_URL", "Enricher"],
  ["RETAIN_RING_HOURS", "Storage"],
])("%s is under %s", (key, title) => {
  expect(grouped([{ key } as Entry])[0]?.[0]).toBe(title);
});
