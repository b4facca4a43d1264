import "./health.css";
import { CircleCheck, RefreshCw, TriangleAlert } from "lucide-preact";
import type { VNode } from "preact";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import type { Bot } from "../studio/bot";
import { linkTo } from "../studio/links";
import { count, duration, sentence } from "../ui/format";
import { useLoad } from "../ui/hooks";
import { ENDING_TONES } from "../ui/labels";
import { Await, Card, Chip, IconButton, When } from "../ui/parts";
import { amount, byGroup, type Measure, turnLink } from "./measures";

type Report = Schemas["HealthReport"];

export function Health({ bot }: { bot: Bot }): VNode {
  const loaded = useLoad(
    () => body(api.GET("/api/observability/health", { params: { query: { bot: bot.name } } })),
    [],
  );
  return (
    <main class="page health">
      <Await loaded={loaded} what="the report">
        {(report) => (
          <>
            <Flags report={report} reload={loaded.reload} />
            {report.worst.length > 0 && <Worst turns={report.worst} />}
            {byGroup(report.measures).map(([group, measures]) => (
              <Group key={group} title={group} measures={measures} report={report} />
            ))}
          </>
        )}
      </Await>
    </main>
  );
}

function Flags({ report, reload }: { report: Report; reload: () => void }): VNode {
  const { ok, from, baselineFrom } = report;
  const flagged = report.measures.filter(({ trouble }) => trouble);
  const Icon = ok ? CircleCheck : TriangleAlert;
  return (
    <section class="card flags" aria-label="Flags" data-tone={ok ? "good" : "bad"}>
      <div class="row">
        <Icon size={22} />
        <h1 class="grow">
          {ok ? "Nothing is flagged" : count(flagged.length, "flag")} in the last day
        </h1>
        <IconButton icon={RefreshCw} label="Count again" onClick={reload} />
      </div>
      {flagged.map((measure) => (
        <p key={measure.key}>
          {measure.group}: <Label measure={measure} report={report} /> is{" "}
          <strong>{amount(measure.value, measure.unit)}</strong>, over the limit of{" "}
          {amount(measure.limit, measure.unit)}.
        </p>
      ))}
      <p class="hint">
        {baselineFrom == null
          ? "Nothing earlier is recorded to compare it with."
          : `“Before” is the ${duration(from - baselineFrom)} before that. Its counts and costs are for one day at most.`}
      </p>
    </section>
  );
}

function Worst({ turns }: { turns: Report["worst"] }): VNode {
  return (
    <Card title="Worst turns">
      <ol class="quotes">
        {turns.map((turn) => (
          <li key={turn.turnId} class="row wrap">
            <a href={turnLink(turn)} title="Open on the timeline">
              <When at={turn.startedAt} />
            </a>
            <Chip tone={turn.state === "failed" ? ENDING_TONES.failed : "warn"}>
              {turn.state === "failed" ? "failed" : "slow"}
            </Chip>
            {turn.state === "failed" || turn.firstAudioMs == null
              ? sentence(turn.why)
              : `Spoke after ${duration(turn.firstAudioMs)}`}
            {turn.slowestStage && (
              <span class="hint">
                Slowest: {turn.slowestStage.label}, {duration(turn.slowestStage.durationMs)}
              </span>
            )}
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Group(props: { title: string; measures: Measure[]; report: Report }): VNode {
  return (
    <section class="card" aria-label={props.title}>
      <table>
        <thead>
          <tr>
            <th>
              <h2>{props.title}</h2>
            </th>
            <th class="hint">Last day</th>
            <th class="hint">Before</th>
            <th class="hint">Limit</th>
          </tr>
        </thead>
        <tbody>
          {props.measures.map((measure) => {
            const { key, unit, value, baseline, limit, setting, trouble, worst } = measure;
            return (
              <tr key={key} class={trouble ? "trouble" : ""}>
                <th scope="row">
                  <Label measure={measure} report={props.report} />{" "}
                  {trouble && <Chip tone="bad">flagged</Chip>}
                </th>
                <td class="number">
                  {worst ? (
                    <a href={turnLink(worst)} title="Open its worst turn">
                      {amount(value, unit)}
                    </a>
                  ) : (
                    amount(value, unit)
                  )}
                </td>
                <td class="number hint">{amount(baseline, unit)}</td>
                <td class="number hint">
                  {setting && (
                    <a href={linkTo("config", { key: setting })} title={setting}>
                      {amount(limit, unit)}
                    </a>
                  )}
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </section>
  );
}

/** A measure's name, which leads to the events behind it, or else to its worst turn. */
function Label({ measure, report }: { measure: Measure; report: Report }): VNode {
  const { label, events, value, worst } = measure;
  const hasEvents = events && value;
  if (!hasEvents && worst) return <a href={turnLink(worst)}>{label}</a>;
  if (!hasEvents) return <>{label}</>;
  const { from, to } = report;
  return <a href={linkTo("timeline", { from, to, q: `type:${events}` })}>{label}</a>;
}
