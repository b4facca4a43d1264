import { clamp, DAY, HOUR, MINUTE, SECOND } from "../ui/format";

/** Epoch milliseconds. */
export interface Range {
  from: number;
  to: number;
}

export const SHORTEST_SPAN = 50;
export const LONGEST_SPAN = 400 * DAY;

export function spanOf({ from, to }: Range): number {
  return to - from;
}

export function padded({ from, to }: Range, by: number): Range {
  return { from: from - by, to: to + by };
}

export function around(time: number, span: number): Range {
  return padded({ from: time, to: time }, span / 2);
}

export function contains(outer: Range, inner: Range): boolean {
  return outer.from <= inner.from && inner.to <= outer.to;
}

/** Stretches a range by `factor`, keeping the time at `anchor` (0 to 1 across it) in place. */
export function zoomed(range: Range, factor: number, anchor: number): Range {
  const span = clamp(spanOf(range) * factor, SHORTEST_SPAN, LONGEST_SPAN);
  const from = range.from + (spanOf(range) - span) * anchor;
  return { from, to: from + span };
}

/** Moves a range later by a share of its length. */
export function panned(range: Range, share: number): Range {
  const by = spanOf(range) * share;
  return { from: range.from + by, to: range.to + by };
}

const STEPS = [
  ...[1, 2, 5, 10, 20, 50, 100, 200, 500],
  ...[1, 2, 5, 10, 15, 30].flatMap((count) => [count * SECOND, count * MINUTE]),
  ...[1, 2, 3, 6, 12].map((count) => count * HOUR),
  ...[1, 2, 7, 14, 28, 56].map((count) => count * DAY),
].sort((a, b) => a - b);

/** Converts between time and pixels. */
export class Scale {
  readonly msPerPixel: number;

  constructor(
    readonly range: Range,
    readonly width: number,
  ) {
    this.msPerPixel = spanOf(range) / Math.max(1, width);
  }

  x(time: number): number {
    return (time - this.range.from) / this.msPerPixel;
  }

  time(x: number): number {
    return this.range.from + x * this.msPerPixel;
  }

  /** Round local times, at least `leastPixels` apart, from the last one before the range. */
  ticks(leastPixels: number): { step: number; times: number[] } {
    const step = STEPS.find((step) => step >= leastPixels * this.msPerPixel) ?? 112 * DAY;
    const zone = (time: number): number => new Date(time).getTimezoneOffset() * MINUTE;
    const { from, to } = this.range;
    const times: number[] = [];
    let time = Math.floor((from - zone(from)) / step) * step + zone(from);
    // Steps of more than an hour stay on round times across a change of the clocks.
    for (; time <= to; time += step)
      times.push(step > HOUR ? time + zone(time) - zone(from) : time);
    return { step, times };
  }
}
