import type { VNode } from "preact";
import { type EventOf, ofKind, type Recorded, type Schemas } from "../../api/types";
import type { Bot } from "../../studio/bot";
import { linkTo } from "../../studio/links";
import { clock, duration, sentence } from "../../ui/format";
import { verdictLabel, verdictTone } from "../../ui/labels";
import { Chip, Facts, Injected } from "../../ui/parts";
import type { Diagnosis, Source } from "../source";
import { Clip } from "./Clip";

type Gate = Schemas["GateDescription"];

export function Utterance(props: {
  source: Source;
  events: Recorded[];
  diagnosis?: Diagnosis;
}): VNode {
  const { source, events, diagnosis } = props;
  const heard = ofKind(events, "transcript").at(-1);
  const verdicts = ofKind(events, "verdict");
  const verdict = verdicts.at(-1)?.verdict;
  const text = events.findLast((event) => event.text)?.text;
  return (
    <article aria-label="Utterance">
      <header class="row">
        <h3>Utterance</h3>
        <Chip tone={verdict ? verdictTone(verdict) : "muted"}>
          {verdict ? verdictLabel(verdict) : "not judged"}
        </Chip>
        <Injected via={events.find((event) => event.via)?.via} />
      </header>
      <p class="words" dir="auto">
        {text || <em>No words</em>}
      </p>
      {heard?.voicedMs != null ? (
        <Clip source={source} startedAt={heard.startedAt} />
      ) : (
        heard && <p class="hint">It came as text, so it has no clip.</p>
      )}
      {verdicts.map((judged) => (
        <Why
          key={judged.seq}
          bot={source.bot}
          judged={judged}
          gate={diagnosis?.gates[judged.seq]}
        />
      ))}
      {heard && (
        <Facts
          of={{
            Began: clock(heard.startedAt, 1),
            Length: duration(heard.endedAt - heard.startedAt),
            Voiced: heard.voicedMs == null ? null : duration(heard.voicedMs),
            Confidence: heard.confidence.toFixed(2),
          }}
        />
      )}
    </article>
  );
}

/** The gate that decided, and its measurement against its threshold. */
function Why(props: { bot?: Bot; judged: EventOf<"verdict">; gate?: Gate }): VNode {
  const { bot, judged, gate } = props;
  const { verdict, why, value, threshold } = judged;
  return (
    <div class="why" data-tone={verdictTone(verdict)}>
      <p>
        <strong>Why:</strong> {sentence(why)}
      </p>
      {gate && value != null && threshold != null && (
        <Gauge gate={gate} value={value} threshold={threshold} />
      )}
      {gate && (
        <p class="hint">
          Decided by{" "}
          {gate.setting ? (
            <SettingLink bot={bot} name={gate.setting} judged={judged} />
          ) : (
            `the ${judged.gate} rule, which has no setting`
          )}
          {verdict === "skip:not-addressed" && gate.setting !== "WAKE_NAME" && (
            <>
              , since <SettingLink bot={bot} name="WAKE_NAME" judged={judged} /> was not recognised
            </>
          )}
        </p>
      )}
    </div>
  );
}

/** A bundle has no `bot`, so its settings are named and not linked. */
function SettingLink(props: { bot?: Bot; name: string; judged: EventOf<"verdict"> }): VNode {
  const { bot, name, judged } = props;
  const setting = bot?.setting(name);
  if (!setting) return <code>{name}</code>;
  const isThreshold = name === judged.gate && judged.threshold != null;
  const hasChanged =
    isThreshold && typeof setting.value === "number" && setting.value !== judged.threshold;
  return (
    <>
      <a href={linkTo("config", { key: name })} title={setting.help}>
        <code>{name}</code>
      </a>
      {hasChanged && `, which is now ${setting.value}`}
    </>
  );
}

function Gauge({
  gate,
  value,
  threshold,
}: {
  gate: Gate;
  value: number;
  threshold: number;
}): VNode {
  const formatAmount = (amount: number): string => `${amount} ${gate.unit}`.trim();
  const most = Math.max(value, threshold);
  const full = most <= 1 ? 1 : most * 1.15;
  const share = (amount: number): string => `${(100 * amount) / full}%`;
  const relation = value < threshold ? "below" : value > threshold ? "above" : "at";
  return (
    <div class="gauge">
      <div>
        <i style={{ width: share(value) }} />
        <b style={{ left: share(threshold) }} />
      </div>
      <span class="number">
        {gate.quantity}: <strong>{formatAmount(value)}</strong>, {relation}{" "}
        {formatAmount(threshold)}
      </span>
    </div>
  );
}
