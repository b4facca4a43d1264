import { Play } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, stationNow } from "../../api/client";
import { ofKind, type Recorded } from "../../api/types";
import { linkTo } from "../../studio/links";
import { clock, duration, sentence } from "../../ui/format";
import { useAction } from "../../ui/hooks";
import { ENDING_TONES, isReplay } from "../../ui/labels";
import { Chip, Facts, Injected, Problem } from "../../ui/parts";
import { Reply } from "../../ui/Reply";
import type { Diagnosis, Source } from "../source";
import { Grounding } from "./Grounding";
import { Requests } from "./Requests";
import { Waterfall } from "./Waterfall";

export function Turn(props: { source: Source; events: Recorded[]; diagnosis?: Diagnosis }): VNode {
  const { source, events } = props;
  const end = ofKind(events, "turnEnd").at(-1);
  const requests = ofKind(events, "request");
  const turnId = events[0]?.turnId ?? "";
  const unended = ofKind(events, "draftDiscard").length > 0 ? "discarded draft" : "not ended";
  const saidSoFar = ofKind(events, "piece").map(({ text }) => text);
  const grounded = events.some(
    ({ type }) => type === "memory:grounding" || type === "tool:picture",
  );
  const replayed = events.some(isReplay);
  const replayable = source.bot && end && (end.reply !== "" || end.tools.length > 0);
  const action = useAction();
  const latency = props.diagnosis?.latencies[turnId];
  const [replayedAt, setReplayedAt] = useState<number>();
  const replay = async (): Promise<void> => {
    setReplayedAt(undefined);
    await api.POST("/api/brain/{bot}/replay", {
      params: { path: { bot: source.name } },
      body: { turnId },
    });
    setReplayedAt(stationNow());
  };
  return (
    <>
      <article aria-label="Turn">
        <header class="row">
          <h3>Turn</h3>
          <Chip tone={end ? ENDING_TONES[end.state] : "muted"}>{end?.state ?? unended}</Chip>
          {replayed && <Chip tone="model">▶ replay</Chip>}
          <Injected via={events.find((event) => event.via)?.via} />
          {replayable && (
            <button
              type="button"
              class="replay"
              title="Play it again through the voice, face and body, with no model"
              disabled={action.busy}
              onClick={() => action.run(replay)}
            >
              <Play size={13} /> Replay
            </button>
          )}
        </header>
        <Problem>{action.error}</Problem>
        {replayedAt && (
          <p class="hint" role="status">
            Sent to {source.name} at {clock(replayedAt)}, as a new turn.{" "}
            <a href={linkTo("timeline", { at: Math.round(replayedAt) })}>Show the replay</a>
          </p>
        )}
        <p class="words" dir="auto">
          {end?.reply ? <Reply report={end} /> : saidSoFar.join(" ") || <em>Nothing said</em>}
        </p>
        {ofKind(events, "error").map(({ seq, message }) => (
          <Problem key={seq}>{message}</Problem>
        ))}
        {ofKind(events, "fallback").map(({ seq, type, why }) => (
          <p key={seq} class="hint">
            <Chip tone="warn">{type}</Chip> {sentence(why)}
          </p>
        ))}
        {latency && <Waterfall latency={latency} />}
        {end?.tools.map((tool, index) => (
          <pre
            key={index}
          >{`${tool.name}(${JSON.stringify(tool.arguments)}) → ${tool.result}`}</pre>
        ))}
        <Facts
          of={{
            Cause: ofKind(events, "turnOpen")[0]?.cause,
            Ended: end && `${end.why}, after ${duration(end.timings.totalMs)}`,
            Tokens: requests.length > 0 ? tokens(events) : null,
          }}
        />
      </article>
      <Grounding source={source} events={events} />
      {source.bot && requests.length > 0 && (
        <Requests bot={source.name} turnId={turnId} made={requests.length} grounded={grounded} />
      )}
    </>
  );
}

function tokens(events: Recorded[]): string {
  const usages = ofKind(events, "answered").flatMap(({ usage }) => usage ?? []);
  const sum = (key: keyof (typeof usages)[number]): string =>
    usages.reduce((total, usage) => total + usage[key], 0).toLocaleString();
  return usages.length > 0
    ? `${sum("promptTokens")} in, ${sum("completionTokens")} out`
    : "not reported";
}
