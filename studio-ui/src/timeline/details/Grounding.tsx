import type { VNode } from "preact";
import { type EventOf, ofKind, type Recorded } from "../../api/types";
import { Picture, Quotes } from "../../ui/Quotes";
import type { Source } from "../source";

/** What a turn's model was told of the past, and shown by the camera. */
export function Grounding({
  source,
  events,
}: {
  source: Source;
  events: Recorded[];
}): VNode | null {
  const quotes = ofKind(events, "memory").flatMap(({ act, quotes }) =>
    act === "grounding" ? quotes : [],
  );
  // Each step of a turn is grounded afresh, mostly with the same quotes.
  const distinct = new Map(quotes.map((quote) => [JSON.stringify(quote), quote]));
  const pictures = ofKind(events, "picture");
  if (quotes.length + pictures.length === 0) return null;
  return (
    <article aria-label="Grounding">
      <header class="row">
        <h3>Grounding</h3>
      </header>
      {pictures.map((picture) => (
        <Shown key={picture.seq} source={source} picture={picture} />
      ))}
      <Quotes quotes={[...distinct.values()]} />
    </article>
  );
}

function Shown({ source, picture }: { source: Source; picture: EventOf<"picture"> }): VNode {
  return (
    <figure class="stack">
      <figcaption class="hint">📷 The model was shown a picture from {picture.peer}</figcaption>
      {source.bot ? (
        <Picture bot={source.name} takenAt={picture.takenAt} />
      ) : (
        <p class="hint">A bundle holds no pictures.</p>
      )}
    </figure>
  );
}
