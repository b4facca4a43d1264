import { batch, effect, signal } from "@preact/signals";
import { clamp, MINUTE } from "../ui/format";
import {
  around,
  contains,
  LONGEST_SPAN,
  panned,
  type Range,
  SHORTEST_SPAN,
  spanOf,
  zoomed,
} from "./scale";

/** While live, this share of the window lies in the future, where queued speech shows. */
const AHEAD = 0.08;
/** A live window moves in this many steps per width: about half a pixel each. */
const LIVE_STEPS = 2500;

/** Which stretch of time is in view. */
export class Viewport {
  readonly window = signal<Range>({ from: 0, to: MINUTE });
  /** Whether the window follows the present. */
  readonly live = signal(true);
  readonly now = signal(0);
  /** Stops the clock. */
  readonly close: () => void;

  constructor(private readonly clock: () => number) {
    this.follow();
    this.close = effect(() => {
      const { from, to } = this.window.value;
      // With the present out of view, the clock only has to notice it coming in.
      const showsNow = from <= this.now.value && this.now.value <= to;
      const wait = showsNow ? clamp((to - from) / LIVE_STEPS, 30, 1000) : 1000;
      const timer = setTimeout(() => this.tick(), wait);
      return () => clearTimeout(timer);
    });
  }

  follow(span = spanOf(this.window.peek())): void {
    batch(() => {
      this.live.value = true;
      this.now.value = this.clock();
      this.window.value = liveWindow(this.clock(), span);
    });
  }

  show(range: Range): void {
    batch(() => {
      this.live.value = false;
      this.now.value = this.clock();
      const span = clamp(spanOf(range), SHORTEST_SPAN, LONGEST_SPAN);
      const from = clamp(range.from, 0, this.clock() + span);
      this.window.value = { from, to: from + span };
    });
  }

  toggleLive(): void {
    if (this.live.peek()) this.show(this.window.peek());
    else this.follow();
  }

  /** With no anchor, a live window stays live. */
  zoom(factor: number, anchor?: number): void {
    const range = zoomed(this.window.peek(), factor, anchor ?? 0.5);
    if (anchor === undefined && this.live.peek()) this.follow(spanOf(range));
    else this.show(range);
  }

  pan(share: number): void {
    this.show(panned(this.window.peek(), share));
  }

  /** Brings a time into view, close enough to read what happened there. */
  reveal(time: number): void {
    const window = this.window.peek();
    const span = spanOf(window) > 5 * MINUTE ? MINUTE / 2 : spanOf(window);
    const seen = span === spanOf(window) && contains(window, around(time, span / 10));
    this.show(seen ? window : around(time, span));
  }

  private tick(): void {
    if (this.live.peek()) this.follow();
    else this.now.value = this.clock();
  }
}

function liveWindow(now: number, span: number): Range {
  const to = now + span * AHEAD;
  return { from: to - span, to };
}
