import type { ComponentChildren, VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { stationNow } from "../api/client";
import type { Recorded } from "../api/types";
import { clock, count, dayAndClock } from "../ui/format";
import { submitting } from "../ui/hooks";
import { eventLabel, eventSummary } from "../ui/labels";
import { Await, Chip, Injected, Problem } from "../ui/parts";
import { SEARCH_ID } from "./keys";
import { momentTone } from "./marks";
import { SearchResults } from "./results";
import type { Store } from "./store";

const MOST_ROWS = 150;
/** The list follows the window at this pace, and leaves the frames to the lanes. */
const REFRESH_MS = 400;
/** A search waits this long after a key or a new event, so that a burst costs one request. */
const SEARCH_DELAY_MS = 200;

/** The events in view, or those of the whole history that match the search. Newest first. */
export function EventList({ store }: { store: Store }): VNode {
  const typed = store.search.value;
  const [search, { source }] = [typed.trim(), store];
  // After a reconnection any result may have been erased.
  const results = useMemo(
    () => (search ? new SearchResults(source, search) : undefined),
    [source, search, source.feed.connections.value],
  );
  useEffect(() => {
    if (!results) return;
    let timer: number | undefined;
    const unsubscribe = source.feed.events.subscribe(() => {
      timer ??= window.setTimeout(() => {
        timer = undefined;
        void results.refresh();
      }, SEARCH_DELAY_MS);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [results]);
  const openNext = async (): Promise<void> => {
    const next = await results?.findPrevious(store.selected.value);
    if (next && store.search.value.trim() === search) store.open(next);
  };
  return (
    <section class="card event-list" aria-label="Events">
      <form class="row" onSubmit={submitting(openNext)}>
        <input
          id={SEARCH_ID}
          class="grow"
          type="search"
          aria-label="Search the history"
          placeholder="Search all words and event types"
          autocomplete="off"
          value={typed}
          onInput={(event) => {
            store.search.value = event.currentTarget.value;
          }}
        />
      </form>
      {results ? <Matches store={store} results={results} /> : <InView store={store} />}
    </section>
  );
}

function Matches({ store, results }: { store: Store; results: SearchResults }): VNode {
  const [hasOlder, error] = [results.hasOlder.value, results.error.value];
  const loaded = { data: results.events.value, error, reload: () => void results.refresh() };
  return (
    <Await loaded={loaded} what="the matches">
      {(events) => (
        <>
          <Problem>{error}</Problem>
          <Rows
            store={store}
            events={events}
            caption={`${hasOlder ? "The newest " : ""}${count(events.length, "result")}`}
          >
            {hasOlder && (
              <li>
                <button type="button" class="older" onClick={() => results.loadOlder()}>
                  Show older results
                </button>
              </li>
            )}
          </Rows>
        </>
      )}
    </Await>
  );
}

function inView({ slice, viewport }: Store): { events: Recorded[]; caption: string } {
  const { from, to } = viewport.window.peek();
  const loaded = slice.peek();
  if (loaded?.overview) {
    const { bucketMs, lanes, from: start } = loaded.overview;
    const bucket = (time: number): number => Math.max(0, Math.round((time - start) / bucketMs));
    const counts = Object.values(lanes).flatMap((lane) => lane.slice(bucket(from), bucket(to)));
    const total = counts.reduce((sum, amount) => sum + amount, 0);
    return { events: [], caption: `About ${count(total, "event")} in view. Zoom in to list them.` };
  }
  const events = loaded?.events.filter(({ at }) => at >= from && at <= to) ?? [];
  const cut = events.length > MOST_ROWS ? `, of which the newest ${MOST_ROWS} are listed` : "";
  return {
    events: events.slice(-MOST_ROWS),
    caption: `${count(events.length, "event")} in view${cut}`,
  };
}

function InView({ store }: { store: Store }): VNode {
  const [shown, setShown] = useState(() => inView(store));
  useEffect(() => {
    const same = (a: typeof shown, b: typeof shown): boolean =>
      a.caption === b.caption && a.events[0]?.seq === b.events[0]?.seq;
    let [last, lastWindow] = [shown, store.viewport.window.peek()];
    const timer = setInterval(() => {
      const window = store.viewport.window.peek();
      const moving = window !== lastWindow && !store.viewport.live.peek();
      lastWindow = window;
      if (moving) return;
      const next = inView(store);
      if (!same(last, next)) setShown(next);
      last = next;
    }, REFRESH_MS / 2);
    return () => clearInterval(timer);
  }, [store]);
  return <Rows store={store} {...shown} />;
}

function Rows({
  store,
  events,
  caption,
  children,
}: {
  store: Store;
  events: Recorded[];
  caption: string;
  /** Items after the last event. */
  children?: ComponentChildren;
}): VNode {
  const list = useRef<HTMLOListElement>(null);
  const selected = store.selected.value?.seq;
  const hasSelectedRow = events.some(({ seq }) => seq === selected);
  const today = new Date(stationNow()).setHours(0, 0, 0, 0);
  useEffect(() => {
    const [box, row] = [
      list.current,
      list.current?.querySelector<HTMLElement>("[aria-current=true]"),
    ];
    if (!box || !row) return;
    const below = row.offsetTop - box.scrollTop;
    if (below < 0 || below > box.clientHeight - row.offsetHeight) {
      box.scrollTop = row.offsetTop - box.clientHeight / 2;
    }
  }, [selected, hasSelectedRow]);
  return (
    <>
      <p class="hint">{caption}</p>
      <ol ref={list}>
        {events.toReversed().map((event) => (
          <li key={event.seq}>
            <button
              type="button"
              aria-current={event.seq === selected}
              onClick={() => store.open(event)}
            >
              <time class="hint">
                {event.at < today ? dayAndClock(event.at) : clock(event.at, 1)}
              </time>
              <Chip tone={momentTone(event)}>{eventLabel(event)}</Chip>
              <Injected via={event.via} />
              <span class="summary">{eventSummary(event)}</span>
            </button>
          </li>
        ))}
        {children}
      </ol>
    </>
  );
}
