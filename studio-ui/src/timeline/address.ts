import { computed } from "@preact/signals";
import { messageOf } from "../api/client";
import { MAX_PAGE } from "../api/events";
import { linkTo } from "../studio/links";
import { viewParams } from "../studio/route";
import { MINUTE } from "../ui/format";
import { parseLink } from "./link";
import { around } from "./scale";
import type { Store } from "./store";

/** Browsers limit how often a page may rewrite its address. */
const SETTLE_MS = 300;

/** The link to what the timeline shows. */
export function linkOf({ viewport, selected, search }: Store): string {
  const { from, to } = viewport.window.value;
  return linkTo("timeline", {
    ...(viewport.live.value ? {} : { from: Math.round(from), to: Math.round(to) }),
    ...(search.value && { q: search.value }),
    ...(selected.value && { event: selected.value.seq }),
  });
}

/** Follows links, and keeps the address on what is shown, until the returned function is called. */
export function bindAddress(store: Store, report: (problem: string) => void): () => void {
  let timer: number | undefined;
  const stopReading = viewParams.subscribe((params) => {
    clearTimeout(timer);
    follow(store, params).then(
      () => report(""),
      (error: unknown) => report(messageOf(error)),
    );
  });
  const stopWriting = computed(() => linkOf(store)).subscribe((link) => {
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      if (location.hash.startsWith("#timeline")) history.replaceState(null, "", link);
    }, SETTLE_MS);
  });
  return () => {
    clearTimeout(timer);
    stopReading();
    stopWriting();
  };
}

async function follow(store: Store, params: URLSearchParams): Promise<void> {
  store.clearSelection();
  store.search.value = params.get("q") ?? "";
  const { from, to, at, seq } = parseLink(params, store.source.now());
  if (from < to) store.viewport.show({ from, to });
  else if (at >= 0) store.viewport.show(around(at, MINUTE / 2));
  else store.viewport.follow();
  const turn = params.get("turn");
  if (turn && from < to) {
    const ends = await store.source.events({ from, to, type: "turn:end", limit: MAX_PAGE });
    store.selected.value = ends.find(({ turnId }) => turnId === turn);
    if (!store.selected.value) throw new Error(`no turn ${turn} is kept that ended in this range`);
  }
  if (!seq) return;
  const [event] = await store.source.events({ after: seq - 1, limit: 1 });
  if (event?.seq !== seq) throw new Error(`event ${seq} is no longer kept, or is another bot's`);
  store.selected.value = event;
  if (!(from < to)) store.viewport.show(around(event.at, MINUTE / 3));
}
