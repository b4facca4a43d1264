import { expect, test } from "vitest";
import { bundleSource } from "../../src/timeline/bundle/source";
import { columnsOf, feelingsAt } from "../../src/timeline/experience";
import { Scale } from "../../src/timeline/scale";
import { filterOf } from "../../src/timeline/search";
import { event } from "./events";

const calm = { hope: 0, fear: 0, joy: 0, distress: 0, satisfaction: 0, disappointment: 0 };
const experience = {
  halfLifeMs: 100,
  points: [{ ...calm, at: 150, cause: "skip:stale", hope: 0.2, distress: 0.8 }],
};
const events = [
  event(10, "microphone", "transcript", { type: "stt:final", text: "A Needle, über 长颈鹿" }),
  event(20, "verdict", "verdict", { type: "skip:stale", verdict: "skip:stale", why: "too old" }),
  event(90, "verdict", "verdict", { type: "skip:no-words", verdict: "skip:no-words" }),
];
const clips = [{ startedAt: 5, wav: btoa("RIFF") }];
const diagnosis = { latencies: {}, gates: {} };
const source = bundleSource({ bot: "far", to: 100, events, clips, experience, diagnosis });

test.each([
  [{ from: 20, to: 90 }, [20, 90]],
  [{ limit: 1 }, [10]],
  [{ limit: 1, newest: true }, [90]],
  [{ after: events[1]?.seq }, [90]],
  [filterOf(" needle "), [10]],
  [filterOf("UBER need"), [10]],
  [filterOf("颈鹿"), [10]],
  [filterOf("eedle"), []],
  [filterOf("dropped old"), [20]],
  [{ before: events[1]?.seq }, [10]],
  [filterOf("type:skip:*"), [20, 90]],
  [filterOf("type:stt:final,skip:no-words"), [10, 90]],
  [filterOf("type:skip"), []],
  [filterOf("type:(.*"), []],
])("a bundle answers %j", async (query, times) => {
  expect((await source.events(query)).map(({ at }) => at)).toEqual(times);
});

test("a bundle counts its events, has its clips, and offers no bot to act on", async () => {
  const lanes = { microphone: [1, 0], verdict: [1, 1] };
  expect(await source.overview({ from: 0, to: 100 }, 2)).toMatchObject({ total: 3, lanes });
  expect(await (await source.clip(5)).text()).toBe("RIFF");
  await expect(source.clip(6)).rejects.toThrow("no clip");
  expect(source.bot).toBeUndefined();
});

test("feelings fade by their half-life", () => {
  expect(feelingsAt(experience, 149)).toBe("");
  expect(feelingsAt(experience, 250)).toBe("distress 0.40, hope 0.10, after skip:stale");
  expect(feelingsAt(experience, 5000)).toBe("");
});

test("the experience lane keeps a peak that is narrower than a pixel, and ends now", () => {
  const [pleasant, unpleasant] = columnsOf(experience, new Scale({ from: 0, to: 1e5 }, 10), 3e4);
  expect(pleasant[0]).toBe(0.2);
  expect(unpleasant).toEqual([0.8, expect.closeTo(0), expect.closeTo(0)]);
});
