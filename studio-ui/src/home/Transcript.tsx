import { LoaderCircle, MessagesSquare, SendHorizontal } from "lucide-preact";
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { brainCall, toRequest } from "../api/call";
import { send } from "../api/client";
import type { Bot } from "../studio/bot";
import { linkTo } from "../studio/links";
import { clock, duration, sentence } from "../ui/format";
import { submitting, useAction } from "../ui/hooks";
import { ENDING_TONES, isDropped, isReplay, verdictLabel, verdictTone } from "../ui/labels";
import { Card, Chip, Injected, Placeholder, Problem } from "../ui/parts";
import { reachOf } from "../ui/Reach";
import { Reply } from "../ui/Reply";
import { CopyCurl } from "./CopyCurl";
import { type Line, transcriptLines } from "./lines";

const EXAMPLES = ["What time is it?", "What is 12 times 7?", "Set a timer for ten seconds"];
/** A reader who has scrolled up further than this is left where they are. */
const FOLLOW_PIXELS = 60;

export function Transcript({ bot }: { bot: Bot }): VNode {
  const lines = transcriptLines(bot.feed.events.value);
  const [text, setText] = useState("");
  const action = useAction();
  const log = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) log.current?.scrollTo(0, log.current.scrollHeight);
  });

  const call = (text: string) => brainCall(bot.name, "debug/say", { text });
  const say = (words: string): Promise<void> =>
    action.run(async () => {
      following.current = true;
      if (bot.conversation.value?.output === "offline") await bot.speaker.attachAsSpeaker();
      await send(toRequest(call(words)));
      setText((typed) => (typed === words ? "" : typed));
    });

  return (
    <Card title="Transcript" class="transcript">
      <div
        ref={log}
        role="log"
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
          following.current = scrollHeight - scrollTop - clientHeight < FOLLOW_PIXELS;
        }}
      >
        {lines.map((line) => (
          <Bubble key={line.event.seq} line={line} />
        ))}
        {bot.feed.connections.value === 0 ? (
          <Placeholder icon={LoaderCircle} title="Loading the transcript" />
        ) : (
          lines.length === 0 && (
            <Placeholder icon={MessagesSquare} title="Nothing has been said yet">
              <p>Use the microphone, type below, or try one of these.</p>
              <div class="row wrap">
                {EXAMPLES.map((example) => (
                  <button key={example} type="button" onClick={() => say(example)}>
                    {example}
                  </button>
                ))}
              </div>
            </Placeholder>
          )
        )}
      </div>
      <Problem>{action.error}</Problem>
      <form class="row" onSubmit={submitting(() => say(text))}>
        <input
          class="grow"
          aria-label="Say"
          placeholder={`Say something to ${bot.name}`}
          required
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button type="submit" class="primary">
          <SendHorizontal size={15} /> Say
        </button>
        <CopyCurl name="Say" call={call(text || "What time is it?")} />
      </form>
      <p class="hint say-reach">Say reaches {reachOf(["brain"])}.</p>
    </Card>
  );
}

function Bubble({ line }: { line: Line }): VNode {
  const { event } = line;
  if (line.who === "station") return <p class="aside">{line.text}</p>;
  const dropped = line.who === "person" && isDropped(line.event.verdict);
  return (
    <article class={`line ${line.who} ${dropped ? "dropped" : ""}`}>
      <p dir="auto">
        {line.who === "bot" ? <BotWords line={line} /> : event.text || <em>no words</em>}
      </p>
      {line.who === "bot" && <Reason line={line} />}
      <a href={linkTo("timeline", { event: event.seq })} title="Open on the timeline">
        <Injected via={event.via} />
        <time>{clock(event.at)}</time>
        {isReplay(event) && <Chip tone="model">▶ replay</Chip>}
        {line.who === "person" ? (
          <Chip tone={verdictTone(line.event.verdict)}>{verdictLabel(line.event.verdict)}</Chip>
        ) : (
          <Outcome line={line} />
        )}
      </a>
    </article>
  );
}

type BotLine = { line: Extract<Line, { who: "bot" }> };

function BotWords({ line: { said, end } }: BotLine): VNode {
  if (!end) return said.length > 0 ? <span>{said.join(" ")}</span> : <em>thinking…</em>;
  return end.reply ? <Reply report={end} /> : <em>{end.why}</em>;
}

/** Why a reply failed, or was not played at all. A turn with no reply shows that as its words. */
function Reason({ line: { end } }: BotLine): VNode | null {
  if (!end?.reply || (end.state !== "failed" && end.heard)) return null;
  return (
    <span class="reason" data-tone={ENDING_TONES[end.state]}>
      {sentence(end.why)}
    </span>
  );
}

function Outcome({ line: { end } }: BotLine): VNode | null {
  if (!end) return null;
  const { firstAudioMs } = end.timings;
  return (
    <>
      {firstAudioMs != null && <span>· spoke after {duration(firstAudioMs)}</span>}
      {end.tools.map(({ name }) => (
        <Chip key={name} tone="tool">
          {name}
        </Chip>
      ))}
      {end.state !== "done" && <Chip tone={ENDING_TONES[end.state]}>{end.state}</Chip>}
    </>
  );
}
