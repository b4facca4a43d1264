import type { Schemas } from "../api/types";
import { firstIndex } from "./rows";
import type { Scale } from "./scale";

export type Experience = Schemas["Experience"];
type Point = Experience["points"][number];

const PLEASANT = ["hope", "joy", "satisfaction"] as const;
const UNPLEASANT = ["fear", "distress", "disappointment"] as const;
/** A fainter signal is not worth naming. */
const FAINT = 0.05;

/** The point that is in force at a time, and the share of its levels that is left by then. */
function lastAt({ points, halfLifeMs }: Experience, time: number): [Point | undefined, number] {
  const point = points[firstIndex(points, ({ at }) => at > time) - 1];
  return [point, point ? 0.5 ** ((time - point.at) / halfLifeMs) : 0];
}

/** The signals at a time, strongest first, and the event that last moved them. */
export function feelingsAt(experience: Experience, time: number): string {
  const [point, left] = lastAt(experience, time);
  if (!point) return "";
  const felt = [...PLEASANT, ...UNPLEASANT]
    .map((name) => ({ name, level: (point[name] ?? 0) * left }))
    .filter(({ level }) => level >= FAINT)
    .sort((a, b) => b.level - a.level)
    .map(({ name, level }) => `${name} ${level.toFixed(2)}`);
  return felt.length > 0 ? `${felt.join(", ")}, after ${point.cause}` : "";
}

/** For each column of pixels up to `now`, the strongest pleasant and unpleasant signal within it. */
export function columnsOf(experience: Experience, scale: Scale, now: number): [number[], number[]] {
  const length = Math.max(0, Math.ceil(Math.min(scale.width, scale.x(now))));
  const side = (names: typeof PLEASANT | typeof UNPLEASANT): number[] => {
    const level = (point: Point): number => Math.max(...names.map((name) => point[name] ?? 0));
    const columns = Array.from({ length }, (_, x) => {
      const [point, left] = lastAt(experience, scale.time(x));
      return point ? level(point) * left : 0;
    });
    // A peak that fades within one column still shows.
    for (const point of experience.points) {
      const x = Math.floor(scale.x(point.at));
      if (x >= 0 && x < length) columns[x] = Math.max(columns[x] ?? 0, level(point));
    }
    return columns;
  };
  return [side(PLEASANT), side(UNPLEASANT)];
}
