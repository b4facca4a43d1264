import { MAX_PAGE } from "../api/events";
import type { Recorded } from "../api/types";
import { EXPRESSIONS } from "../face/expressions";
import { HOUR, MINUTE } from "../ui/format";
import { contains, padded, type Range, spanOf } from "./scale";
import type { Overview, Source } from "./source";

/** What is known of a stretch of time: its events, or only how many there are. */
export type Slice = Range &
  ({ events: Recorded[]; overview?: never } | { overview: Overview; events?: never });

/** More events than this could not be told apart on a screen, and are counted instead. */
const MOST_EVENTS = 6000;
/** Enough to take in the start of a turn or an utterance that reaches into the window. */
const LEAST_MARGIN = 2 * MINUTE;
/** The events that stay in force until the next of their type. They are sought up to an hour back. */
const LASTING = ["conv:*", "capture:*", EXPRESSIONS.map((name) => `face:${name}`).join()];

/** Buckets lie on a fixed grid, so that the bands do not shimmer from one load to the next. */
export function fetchOverview(
  source: Source,
  range: Range,
  mostBuckets: number,
): Promise<Overview> {
  const bucketMs = 2 ** Math.max(0, Math.ceil(Math.log2(spanOf(range) / (mostBuckets - 2))));
  const from = Math.max(0, Math.floor(range.from / bucketMs) * bucketMs);
  const buckets = Math.max(1, Math.ceil((range.to - from) / bucketMs));
  return source.overview({ from, to: from + buckets * bucketMs }, buckets);
}

/** Loads a window with a margin on both sides, so that panning finds its data there already. */
export async function fetchSlice(
  source: Source,
  window: Range,
  margin = Math.max(spanOf(window), LEAST_MARGIN),
): Promise<Slice> {
  const range = padded(window, margin);
  const overview = await fetchOverview(source, range, 1000);
  if (overview.total > MOST_EVENTS) {
    return margin > spanOf(window)
      ? fetchSlice(source, window, spanOf(window))
      : { ...range, overview };
  }
  const { from } = range;
  const to = range.to >= source.now() ? Infinity : range.to;
  const pages = await Promise.all([
    ...LASTING.map((type) =>
      source.events({ type, from: from - HOUR, to: from - 1, newest: true, limit: 1 }),
    ),
    source.events({ from, to, limit: MAX_PAGE }),
  ]);
  return { from, to, events: pages.flat().sort((a, b) => a.seq - b.seq) };
}

/** Whether a slice will do for a window, with some left over for panning. */
export function serves(slice: Slice, window: Range): boolean {
  const span = spanOf(window);
  const fineEnough = slice.events
    ? slice.events.length <= 2 * MAX_PAGE
    : spanOf(slice) <= 4.5 * span;
  return fineEnough && contains(slice, padded(window, span / 3));
}
