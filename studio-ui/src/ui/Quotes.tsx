import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Quote } from "../api/types";
import { QUOTE_TONES } from "./labels";
import { Chip, Injected, When } from "./parts";

/** What was heard, seen or remembered. With `bot`, whose they are, they show its pictures. */
export function Quotes(props: {
  quotes: (Quote & { via?: string | null })[];
  bot?: string;
}): VNode {
  return (
    <ol class="quotes">
      {props.quotes.map(({ kind, text, who, startedAt, overheard, via }, index) => (
        <li key={`${startedAt} ${index}`}>
          <div class="row wrap hint">
            <When at={startedAt} />
            <Chip tone={QUOTE_TONES[kind]}>{kind}</Chip>
            {overheard && <Chip tone="muted">overheard</Chip>}
            <Injected via={via} />
            <bdi>{who}</bdi>
          </div>
          {text && <p dir="auto">{text}</p>}
          {kind === "frame" && props.bot && <Picture bot={props.bot} takenAt={startedAt} />}
        </li>
      ))}
    </ol>
  );
}

export function Picture({ bot, takenAt }: { bot: string; takenAt: number }): VNode {
  const [missing, setMissing] = useState<number>();
  if (missing === takenAt) return <p class="hint">The picture is no longer kept.</p>;
  return (
    <img
      class="picture"
      src={`/api/perception/picture/${bot}/${takenAt}`}
      alt="What the camera saw"
      loading="lazy"
      onError={() => setMissing(takenAt)}
    />
  );
}
