import type { Schemas } from "../api/types";
import { linkTo } from "../studio/links";
import { duration, SECOND } from "../ui/format";

export type Measure = Schemas["HealthMeasure"];
type Turn = Schemas["HealthTurn"];

/** How much of the timeline shows on each side of a turn. */
const CONTEXT_MS = 5 * SECOND;

export function amount(value: number | null | undefined, unit: Measure["unit"]): string {
  if (value == null) return "–";
  if (unit === "ms") return duration(value);
  const digits = unit === "money" ? 4 : 1;
  const number = value.toLocaleString(undefined, { maximumFractionDigits: digits });
  return unit === "percent" ? `${number} %` : number;
}

/** The measures under their headings, in the report's order. */
export function byGroup(measures: Measure[]): [string, Measure[]][] {
  const groups = [...new Set(measures.map(({ group }) => group))];
  return groups.map((name) => [name, measures.filter(({ group }) => group === name)]);
}

export function turnLink({ startedAt, at, turnId }: Turn): string {
  return linkTo("timeline", { from: startedAt - CONTEXT_MS, to: at + CONTEXT_MS, turn: turnId });
}
