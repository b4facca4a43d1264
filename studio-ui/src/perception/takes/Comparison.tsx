import type { ComponentChildren, VNode } from "preact";
import type { Schemas } from "../../api/types";
import { count } from "../../ui/format";
import { Chip } from "../../ui/parts";
import { differences, type Part } from "./diff";
import { Line, type PlayFrom } from "./Line";

const CHANGES: Record<Schemas["TakeChange"], string> = {
  missing: "B misses it",
  extra: "only B hears it",
  cuts: "cut differently",
  gate: "judged differently",
  words: "other words",
};

/** A beside B. `changed` names the settings that B was given. */
export function Comparison(props: {
  comparison: Schemas["TakeComparison"];
  changed: string[];
  play: PlayFrom;
}): VNode {
  const { a, b, rows, differences: total } = props.comparison;
  const errors = ({ wordErrorPct }: typeof a): string => `${wordErrorPct} %`;
  return (
    <table class="comparison" aria-label="A beside B">
      <caption>
        <Chip tone={total > 0 ? "warn" : "good"}>
          {total > 0 ? `${count(total, "difference")} in what was heard` : "heard the same"}
        </Chip>
      </caption>
      <thead>
        <tr>
          <th>
            A <span class="hint">as heard at the time</span>
          </th>
          <th>
            B <span class="hint">with {props.changed.join(", ") || "today's settings"}</span>
          </th>
        </tr>
      </thead>
      {rows.map((row, index) => (
        <Heard key={index} row={row} play={props.play} />
      ))}
      {a.wordErrorPct != null && (
        <Pair title="Word errors, against the ground truth" sides={[errors(a), errors(b)]} />
      )}
      {a.summary.length + b.summary.length > 0 && (
        <Texts title="Summary" a={a.summary} b={b.summary} />
      )}
      {a.reply != null && <Texts title="Answer" a={[a.reply]} b={[b.reply ?? ""]} />}
    </table>
  );
}

function Heard({ row, play }: { row: Schemas["TakeRow"]; play: PlayFrom }): VNode {
  const words = (lines: typeof row.a): string[] => lines.map(({ text }) => text);
  const [a, b] = differences(words(row.a), words(row.b));
  const side = (lines: typeof row.a, parts: Part[][]): ComponentChildren =>
    lines.length === 0 ? (
      <em>nothing</em>
    ) : (
      lines.map((line, index) => (
        <Line key={index} line={line} play={play}>
          <Marked parts={parts[index] ?? []} />
        </Line>
      ))
    );
  const title = row.change ? CHANGES[row.change] : undefined;
  return <Pair title={title} differs={Boolean(title)} sides={[side(row.a, a), side(row.b, b)]} />;
}

function Texts({ title, a, b }: { title: string; a: string[]; b: string[] }): VNode {
  const sides = differences(a, b).map((side) =>
    side.length === 0 ? (
      <em>nothing</em>
    ) : (
      side.map((parts, index) => (
        <p key={index} dir="auto">
          <Marked parts={parts} />
        </p>
      ))
    ),
  );
  return <Pair title={title} sides={sides} />;
}

function Pair(props: { title?: string; differs?: boolean; sides: ComponentChildren[] }): VNode {
  return (
    <tbody class={props.differs ? "differs" : ""}>
      {props.title && (
        <tr>
          <th colSpan={2}>
            <h3>{props.title}</h3>
          </th>
        </tr>
      )}
      <tr>
        <td data-tone="bad">{props.sides[0]}</td>
        <td data-tone="good">{props.sides[1]}</td>
      </tr>
    </tbody>
  );
}

function Marked({ parts }: { parts: Part[] }): VNode {
  return (
    <>
      {parts.map(({ text, changed }, index) => (changed ? <mark key={index}>{text}</mark> : text))}
    </>
  );
}
