import { MARK_HEIGHT, markTop } from "./lanes";
import type { Mark } from "./marks";
import type { Range, Scale } from "./scale";

/** The widest that a label beside a moment or a narrow span may be. */
const FLAG_PIXELS = 240;
const LEAST_PIXELS = 3;

/** The marks that share one line of the timeline, indexed by time. */
export class Row {
  readonly marks: Mark[];
  /** The latest end among the marks up to each one, which only grows. */
  private readonly reach: number[] = [];

  constructor(
    readonly top: number,
    marks: Mark[],
  ) {
    this.marks = marks.toSorted((a, b) => a.start - b.start);
    for (const { end } of this.marks) this.reach.push(Math.max(end, this.reach.at(-1) ?? end));
  }

  within({ from, to }: Range): Mark[] {
    const first = firstIndex(this.reach, (reach) => reach >= from);
    const past = firstIndex(this.marks, ({ start }) => start > to);
    return this.marks.slice(first, past).filter(({ end }) => end >= from);
  }
}

export function toRows(marks: Mark[]): Row[] {
  const byTop = new Map<number, Mark[]>();
  for (const mark of marks) {
    const top = markTop(mark.lane, mark.row);
    if (!byTop.get(top)?.push(mark)) byTop.set(top, [mark]);
  }
  return [...byTop].map(([top, members]) => new Row(top, members));
}

/** Where a mark lies across the canvas. It never reaches far outside, however deep the zoom. */
export function extent(mark: Mark, scale: Scale, now: number): { left: number; width: number } {
  const left = Math.max(-FLAG_PIXELS, scale.x(mark.start));
  const right = Math.min(
    scale.width + FLAG_PIXELS,
    scale.x(mark.end === Infinity ? now : mark.end),
  );
  return { left, width: Math.max(LEAST_PIXELS, right - left) };
}

/** The marks that may show, counting the labels of those just before the window. */
export function visible(row: Row, scale: Scale): Mark[] {
  return row.within({ from: scale.time(-FLAG_PIXELS), to: scale.range.to });
}

/** The mark under a point, or else the one whose label runs towards it. */
export function markAt(
  rows: Row[],
  scale: Scale,
  now: number,
  x: number,
  y: number,
): Mark | undefined {
  const row = rows.find(({ top }) => y >= top - 2 && y < top + MARK_HEIGHT + 2);
  const near = row ? visible(row, scale) : [];
  const reaches = (mark: Mark, labelled: boolean): boolean => {
    const { left, width } = extent(mark, scale, now);
    const label =
      labelled && isNarrow(width) ? Math.min(FLAG_PIXELS, mark.label.length * 6.5 + 12) : 0;
    return x >= left - LEAST_PIXELS && x <= left + width + LEAST_PIXELS + label;
  };
  return (
    near.findLast((mark) => reaches(mark, false)) ?? near.findLast((mark) => reaches(mark, true))
  );
}

/** Whether a mark is so narrow that its label goes beside it, if there is more room there. */
export function isNarrow(width: number): boolean {
  return width < 64;
}

/** The room for a label beside a mark that ends at `right`. */
export function flagRoom(right: number, nextLeft: number): number {
  return Math.min(FLAG_PIXELS, nextLeft - right - 8);
}

/** Binary search: `test` is false for some items, and then true for the rest. */
export function firstIndex<T>(items: T[], test: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}
