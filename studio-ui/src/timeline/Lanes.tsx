import { type ReadonlySignal, useComputed, useSignal } from "@preact/signals";
import { CircleAlert, LoaderCircle, Telescope } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { clock, duration, sentence } from "../ui/format";
import { Injected, Placeholder } from "../ui/parts";
import { palette } from "../ui/theme";
import { feelingsAt } from "./experience";
import { bindGestures } from "./gestures";
import { EXPERIENCE, HEIGHT, LANES, MARK_HEIGHT, markTop, RULER_HEIGHT } from "./lanes";
import { paintLanes } from "./paint";
import { extent, markAt } from "./rows";
import { around, contains, Scale, spanOf } from "./scale";
import type { Store } from "./store";
import { useCanvas } from "./useCanvas";

type Point = { x: number; y: number };
type Overlay = { store: Store; scale: ReadonlySignal<Scale> };

export function Lanes({ store }: { store: Store }): VNode {
  const { viewport } = store;
  const { ref, width } = useCanvas((width) => {
    const scale = new Scale(viewport.window.value, width);
    const scene = { scale, colours: palette.value, now: viewport.now.value };
    const content = [
      store.slice.value,
      store.rows.value,
      store.search.value,
      store.experience.value,
    ] as const;
    return (pen) => paintLanes({ ...scene, pen }, ...content);
  });
  const scale = useComputed(() => new Scale(viewport.window.value, width.value));
  const pointer = useSignal<Point | undefined>(undefined);

  useEffect(() => {
    const click = (x: number, y: number): void => {
      const { range } = scale.value;
      store.range.value = undefined;
      if (store.slice.value?.overview) {
        viewport.show(around(scale.value.time(x), spanOf(range) / 20));
        return;
      }
      const mark = markAt(store.rows.value, scale.value, viewport.now.value, x, y);
      store.selected.value = mark?.events[0];
      if (mark) viewport.show(range);
    };
    const unbind = new AbortController();
    if (ref.current) bindGestures(ref.current, store, click, unbind.signal);
    return () => unbind.abort();
  }, [store]);

  return (
    <div class="lanes" style={{ height: `${HEIGHT}px` }}>
      <ul style={{ paddingTop: `${RULER_HEIGHT}px` }}>
        {LANES.map(({ id, title, tone, height }) => (
          <li key={id} data-tone={tone} style={{ height: `${height}px` }}>
            {title}
          </li>
        ))}
        <li
          data-tone="good"
          title="A guess at how the person talking felt, made from the events by a fixed table"
        >
          Experience <small>a heuristic</small>
        </li>
      </ul>
      <div class="surface">
        <canvas
          ref={ref}
          role="img"
          aria-label="The lanes. The list below holds the same events."
          onPointerMove={({ offsetX: x, offsetY: y, buttons }) => {
            pointer.value = buttons ? undefined : { x, y };
          }}
          onPointerLeave={() => {
            pointer.value = undefined;
          }}
        />
        <SelectedRange store={store} scale={scale} />
        <Selection store={store} scale={scale} />
        <Hover store={store} scale={scale} pointer={pointer} />
        <Status store={store} />
      </div>
    </div>
  );
}

function SelectedRange({ store, scale }: Overlay): VNode | null {
  const range = store.range.value;
  if (!range) return null;
  const left = Math.max(-2, scale.value.x(range.from));
  const width = Math.min(scale.value.width + 2, scale.value.x(range.to)) - left;
  return width > 0 ? (
    <div class="selected-range" style={{ left: `${left}px`, width: `${width}px` }}>
      <time>{duration(spanOf(range))}</time>
    </div>
  ) : null;
}

function Selection({ store, scale }: Overlay): VNode | null {
  const event = store.selected.value;
  if (!event) return null;
  const mark = store.selectedMark.value;
  const { left, width } = mark
    ? extent(mark, scale.value, store.viewport.now.value)
    : { left: scale.value.x(event.at), width: 2 };
  const top = markTop(event.lane, mark?.row ?? 0);
  const across = { left: `${left}px`, width: `${width}px` };
  return (
    <>
      <div class="selected-time" style={across} />
      <div
        class="selected-mark"
        style={{ ...across, top: `${top}px`, height: `${MARK_HEIGHT}px` }}
      />
    </>
  );
}

function Hover(props: Overlay & { pointer: ReadonlySignal<Point | undefined> }): VNode | null {
  if (!props.pointer.value) return null;
  const { x, y } = props.pointer.value;
  const { store } = props;
  const scale = props.scale.value;
  const now = store.viewport.now.value;
  const mark = markAt(store.rows.value, scale, now, x, y);
  const side = x > scale.width / 2 ? "before" : "after";
  const lasted = mark && (mark.end === Infinity ? now : mark.end) - mark.start;
  const experience = store.experience.value;
  const appraised = y >= EXPERIENCE.top && scale.time(x) <= now && typeof experience !== "string";
  const feelings = appraised && feelingsAt(experience, scale.time(x));
  const place = y > HEIGHT / 2 ? { bottom: `${HEIGHT - y + 14}px` } : { top: `${y + 18}px` };
  return (
    <div class={`hover ${side}`} style={{ left: `${x}px` }}>
      <time>{clock(scale.time(x), scale.msPerPixel * 10)}</time>
      {feelings && (
        <div role="tooltip" style={place}>
          <p>{feelings}</p>
          <span class="hint">A heuristic, not a measurement</span>
        </div>
      )}
      {mark && (
        <div role="tooltip" style={place}>
          <p>
            <Injected via={mark.events[0].via} /> {mark.label}
          </p>
          <span class="hint">
            {clock(mark.start, 1)} {lasted ? `· ${duration(lasted)}` : ""}
          </span>
        </div>
      )}
    </div>
  );
}

/** Says why the lanes are blank, when they are. */
function Status({ store }: { store: Store }): VNode | null {
  const state = useComputed(() => {
    const [slice, window] = [store.slice.value, store.viewport.window.value];
    if (!slice || slice.to < window.from || slice.from > window.to) return "loading";
    if (slice.overview || !contains(slice, window)) return "shown";
    const telling = store.rows.value
      .flatMap((row) => row.within(window))
      .some(({ start, hollow, lane }) => start >= window.from || !hollow || lane === "microphone");
    return telling ? "shown" : "empty";
  }).value;
  if (store.problem.value) {
    return (
      <Placeholder icon={CircleAlert} title="Could not load these events">
        <p>{sentence(store.problem.value)}</p>
        <button type="button" onClick={() => store.reload()}>
          Try again
        </button>
      </Placeholder>
    );
  }
  if (state === "loading") return <Placeholder icon={LoaderCircle} title="Loading events" />;
  if (state === "shown") return null;
  const newest = store.source.feed.events.value.at(-1);
  return (
    <Placeholder
      icon={Telescope}
      title={newest ? "Nothing happened in this range" : "Nothing has happened yet"}
    >
      {newest ? (
        <button type="button" onClick={() => store.viewport.reveal(newest.at)}>
          Go to the latest event
        </button>
      ) : (
        store.source.bot && <a href="#home">Say something on Home</a>
      )}
    </Placeholder>
  );
}
