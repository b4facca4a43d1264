import type { VNode } from "preact";

const LIST = new Intl.ListFormat("en-GB");
/** Each of these is easily taken to feed the other. */
const MISSED: Record<string, string> = { brain: ", never the ring", ring: ", never the brain" };

/** What the station's `reached` means, in words. */
export function reachOf(stages: string[]): string {
  const names = LIST.format(
    stages.map((stage) => (stage === "perception" ? stage : `the ${stage}`)),
  );
  return stages.length === 1 ? `only ${names}${MISSED[`${stages}`] ?? ""}` : names;
}

/** The stages that a lever goes through. */
export function Reach({ stages }: { stages: string[] }): VNode {
  return (
    <span class="reach" title={`Reaches ${reachOf(stages)}`}>
      → {stages.length === 1 ? `${stages} only` : stages.join(" → ")}
    </span>
  );
}
