import { computed, effect, signal } from "@preact/signals";
import { messageOf } from "../api/client";
import { extended } from "../api/events";
import type { Recorded } from "../api/types";
import { MINUTE } from "../ui/format";
import type { Experience } from "./experience";
import { type Mark, toMarks } from "./marks";
import { toRows } from "./rows";
import { padded, type Range, spanOf } from "./scale";
import { fetchOverview, fetchSlice, type Slice, serves } from "./slice";
import type { Overview, Source } from "./source";
import { Viewport } from "./viewport";

/** How often counts are taken again while events arrive. */
const RECOUNT_MS = 5000;
const APPRAISE_MS = 300;
/** The station appraises no more events than this at once. */
const MOST_APPRAISED = 50_000;

/** Everything that the timeline shows. Live and recorded events meet here. */
export class Store {
  readonly viewport: Viewport;
  readonly slice = signal<Slice | undefined>(undefined);
  /** The counts over everything that is kept. */
  readonly whole = signal<Overview | undefined>(undefined);
  readonly problem = signal("");
  readonly selected = signal<Recorded | undefined>(undefined);
  /** The stretch of time that is selected, to export or erase. */
  readonly range = signal<Range | undefined>(undefined);
  /** Over the slice, or else why there is none. */
  readonly experience = signal<Experience | string>("");
  readonly search = signal("");

  readonly marks = computed(() => toMarks(this.slice.value?.events ?? []));
  readonly rows = computed(() => toRows(this.marks.value));
  readonly selectedMark = computed(() => {
    const seq = this.selected.value?.seq;
    const own = (mark: Mark): boolean => mark.events.some((event) => event.seq === seq);
    return (
      this.marks.value.find((mark) => mark.events[0].seq === seq) ?? this.marks.value.find(own)
    );
  });

  private loading = false;
  private stale = false;
  private countedSeq?: number;
  private appraised?: Slice;
  private appraising = false;
  private lastWindow?: Range;

  constructor(readonly source: Source) {
    this.viewport = new Viewport(source.now);
  }

  /** Loads the window, and keeps up with it until the returned function is called. */
  start(): () => void {
    const { feed } = this.source;
    let connections = Math.max(1, feed.connections.peek());
    const recounting = setInterval(() => this.recount(), RECOUNT_MS);
    const appraising = setInterval(() => this.appraise(), APPRAISE_MS);
    const stops = [
      () => clearInterval(appraising),
      () => clearInterval(recounting),
      this.viewport.close,
      feed.connections.subscribe((count) => {
        if (count > connections) this.reread();
        connections = Math.max(connections, count);
      }),
      this.viewport.window.subscribe(() => void this.load()),
      effect(() => {
        const slice = this.slice.value;
        if (!slice?.events || slice.to !== Infinity) return;
        const events = extended(slice.events, feed.events.value);
        if (events !== slice.events) this.slice.value = { ...slice, events };
      }),
    ];
    return () => {
      for (const stop of stops) stop();
    };
  }

  reload(): void {
    this.stale = true;
    this.problem.value = "";
    void this.load();
    void this.countWhole();
  }

  clearSelection(): void {
    this.selected.value = undefined;
    this.range.value = undefined;
  }

  open(event: Recorded): void {
    this.selected.value = event;
    this.viewport.reveal(event.at);
  }

  /** Selects the next mark in time, or the previous. With no selection, it starts from the middle. */
  step(direction: 1 | -1): void {
    const marks = this.marks.value.toSorted(
      (a, b) => direction * (a.events[0].seq - b.events[0].seq),
    );
    const { from, to } = this.viewport.window.value;
    const current = this.selectedMark.value?.events[0] ?? this.selected.value;
    const beyond = ({ events: [{ seq, at }] }: Mark): number =>
      current ? seq - current.seq : at - (from + to) / 2;
    const next =
      marks.find((mark) => direction * beyond(mark) > 0) ?? (current ? undefined : marks.at(-1));
    if (next) this.open(next.events[0]);
  }

  /** Zooms to the selection, or with none to everything since `first`. */
  fit(first = this.whole.value?.first): void {
    const mark = this.selectedMark.value;
    const now = this.source.now();
    const range: Range = mark
      ? { from: mark.start, to: mark.end === Infinity ? now : mark.end }
      : (this.range.value ?? { from: first ?? now - MINUTE, to: now });
    this.viewport.show(padded(range, Math.max(1000, spanOf(range) * (mark ? 0.3 : 0.03))));
  }

  /** One request at a time: however fast the window moves, the next asks for where it is by then. */
  private async load(): Promise<void> {
    if (this.loading || this.problem.peek()) return;
    const [slice, window] = [this.slice.peek(), this.viewport.window.peek()];
    if (slice && !this.stale && serves(slice, window)) return;
    [this.loading, this.stale] = [true, false];
    try {
      this.slice.value = await fetchSlice(this.source, window);
    } catch (error) {
      this.problem.value = messageOf(error);
    }
    this.loading = false;
    if (!slice) void this.countWhole();
    void this.load();
  }

  /** After a reconnection anything may have been erased, even the oldest or the selected event. */
  private reread(): void {
    this.whole.value = undefined;
    this.reload();
    const selected = this.selected.peek();
    if (!selected) return;
    const check = ([kept]: Recorded[]): void => {
      if (kept?.seq !== selected.seq && this.selected.peek() === selected) this.clearSelection();
    };
    // The lanes report an outage.
    this.source.events({ after: selected.seq - 1, limit: 1 }).then(check, () => {});
  }

  /** It waits for panning to stop, since the station reads every event of the slice for it. */
  private async appraise(): Promise<void> {
    const [slice, window] = [this.slice.peek(), this.viewport.window.peek()];
    const moving = window !== this.lastWindow && !this.viewport.live.peek();
    this.lastWindow = window;
    if (!slice || moving || slice === this.appraised || this.appraising) return;
    [this.appraised, this.appraising] = [slice, true];
    this.experience.value =
      (slice.overview?.total ?? 0) > MOST_APPRAISED
        ? "zoom in to see it"
        : await this.source.experience(slice).catch(messageOf);
    this.appraising = false;
  }

  private recount(): void {
    const newest = this.source.feed.events.peek().at(-1);
    if (!newest || newest.seq === this.countedSeq) return;
    const slice = this.slice.peek();
    if (slice?.overview && slice.to >= newest.at) this.reload();
    else void this.countWhole();
  }

  private async countWhole(): Promise<void> {
    const to = this.source.now();
    const count = (from: number): Promise<Overview> =>
      fetchOverview(this.source, { from, to }, 600);
    try {
      const seq = this.source.feed.events.peek().at(-1)?.seq;
      const first = this.whole.peek()?.first ?? (await count(to - 1)).first;
      this.whole.value = await count(Math.min(first ?? to, to - MINUTE));
      this.countedSeq = seq;
    } catch {
      // The lanes report an outage, and the next recount tries again.
    }
  }
}
