import { expect, test } from "vitest";
import {
  LONGEST_SPAN,
  panned,
  Scale,
  SHORTEST_SPAN,
  spanOf,
  zoomed,
} from "../../src/timeline/scale";
import { clock, DAY, HOUR, MINUTE } from "../../src/ui/format";

const NOON = new Date(2026, 0, 15, 12).getTime();
const minute = { from: NOON, to: NOON + MINUTE };

test("time and pixels convert both ways", () => {
  const scale = new Scale(minute, 600);
  expect(scale.x(NOON + 15_000)).toBe(150);
  expect(scale.time(150)).toBe(NOON + 15_000);
});

test("zooming keeps the time under the pointer in place", () => {
  expect(new Scale(zoomed(minute, 0.1, 0.25), 600).time(150)).toBe(NOON + 15_000);
});

test("zooming stops at both limits", () => {
  expect(spanOf(zoomed(minute, 1e-9, 0.5))).toBe(SHORTEST_SPAN);
  expect(spanOf(zoomed(minute, 1e9, 0.5))).toBe(LONGEST_SPAN);
});

test("panning keeps the length", () => {
  expect(panned(minute, -0.5)).toEqual({ from: NOON - 30_000, to: NOON + 30_000 });
});

test.each([
  [500, ["12:00:00.000", "12:00:00.100", "12:00:00.200"]],
  [MINUTE, ["12:00:00", "12:00:10", "12:00:20"]],
  [HOUR, ["12:00", "12:10", "12:20"]],
  [DAY, ["12:00", "18:00", "00:00"]],
])("the ticks over %i ms fall on round local times", (span, labels) => {
  const { step, times } = new Scale({ from: NOON + 7, to: NOON + 7 + span }, 700).ticks(100);
  expect(times.slice(0, 3).map((time) => clock(time, step))).toEqual(labels);
});
