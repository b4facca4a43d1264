import { MousePointerClick } from "lucide-preact";
import type { VNode } from "preact";
import { extended, MAX_PAGE } from "../../api/events";
import type { Recorded } from "../../api/types";
import { clock, count, day, MINUTE } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { eventLabel, eventSummary } from "../../ui/labels";
import { Await, Chip, Injected, Placeholder, Problem } from "../../ui/parts";
import { Quotes } from "../../ui/Quotes";
import { momentTone } from "../marks";
import { around } from "../scale";
import type { Source } from "../source";
import type { Store } from "../store";
import { type Story, storyOf } from "./story";
import { Turn } from "./Turn";
import { Utterance } from "./Utterance";

/** How far around an event the rest of its utterance and its turn are looked for. */
const STORY_SPAN = 10 * MINUTE;

/** `about` is shown while nothing is selected. */
export function Details({ store, about }: { store: Store; about?: VNode }): VNode {
  const event = store.selected.value;
  return (
    <section class="card details" aria-label="Details">
      {event ? (
        <Selected key={event.seq} source={store.source} event={event} />
      ) : (
        (about ?? (
          <Placeholder icon={MousePointerClick} title="Select anything to see why it happened">
            <p>
              An utterance opens to its clip and the gate that judged it. A turn opens to its
              latency and what the model was sent.
            </p>
          </Placeholder>
        ))
      )}
    </section>
  );
}

function Selected({ source, event }: { source: Source; event: Recorded }): VNode {
  const nearby = useLoad(async () => {
    const { from, to } = around(event.at, STORY_SPAN);
    const query = { limit: MAX_PAGE };
    const [before, after] = await Promise.all([
      source.events({ ...query, from, to: event.at, newest: true }),
      source.events({ ...query, after: event.seq - 1, to }),
    ]);
    return extended(before, after);
  }, [source.feed.connections.value]);
  return (
    <Await loaded={nearby} what="the details">
      {(events) => {
        const story = storyOf(event, extended(events, source.feed.events.value));
        return <StoryPanels source={source} event={event} story={story} />;
      }}
    </Await>
  );
}

function StoryPanels(props: { source: Source; event: Recorded; story: Story }): VNode {
  const { source, event } = props;
  const { utterance, turn } = props.story;
  const times = [...utterance, ...turn].map(({ at }) => at);
  const diagnosis = useLoad(async () => {
    if (times.length === 0) return undefined;
    return source.fetchDiagnosis({ from: Math.min(...times), to: Math.max(...times) });
  }, [times.length]);
  const told =
    ["microphone", "verdict", "model", "tool"].includes(event.lane) ||
    event.kind === "piece" ||
    event.type === "memory:grounding";
  return (
    <>
      <Problem>{diagnosis.error}</Problem>
      <div class="columns">
        {(times.length === 0 || !told) && <Plain event={event} />}
        {utterance.length > 0 && (
          <Utterance source={source} events={utterance} diagnosis={diagnosis.data} />
        )}
        {turn.length > 0 && <Turn source={source} events={turn} diagnosis={diagnosis.data} />}
      </div>
    </>
  );
}

function Plain({ event }: { event: Recorded }): VNode {
  return (
    <article aria-label="Event">
      <header class="row">
        <h3>Event</h3>
        <Chip tone={momentTone(event)}>{eventLabel(event)}</Chip>
        <Injected via={event.via} />
        <time class="hint">
          {day(event.at)}, {clock(event.at, 1)}
        </time>
      </header>
      {event.kind === "memory" ? (
        <>
          {event.offered != null && <p>It was offered {count(event.offered, "snapshot")}.</p>}
          <Quotes quotes={event.quotes} />
        </>
      ) : (
        <p class="words">{eventSummary(event)}</p>
      )}
      <pre>{JSON.stringify(event, null, 2)}</pre>
    </article>
  );
}
