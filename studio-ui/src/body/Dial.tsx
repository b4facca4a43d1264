import type { VNode } from "preact";
import type { Schemas } from "../api/types";

const RADIUS = 40;

export function degreesText(degrees: number): string {
  return `${Number(degrees.toFixed(1))}°`.replace("-", "−");
}

function point(degrees: number): string {
  const radians = (degrees * Math.PI) / 180;
  return `${RADIUS * Math.sin(radians)} ${-RADIUS * Math.cos(radians)}`;
}

/** Two halves, because one arc cannot be a whole circle. */
function arc(from: number, to: number): string {
  const bend = `A ${RADIUS} ${RADIUS} 0 0 ${Number(to > from)}`;
  return `M ${point(from)} ${bend} ${point((from + to) / 2)} ${bend} ${point(to)}`;
}

interface Props {
  name: string;
  part: Schemas["PartState"];
  /** Whether the joint may have moved since `part` was read. */
  stale: boolean;
}

/** A joint's travel, with a needle where it is and a dot where it is going. */
export function Dial({ name, part, stale }: Props): VNode {
  const { degrees, target, min, max } = part;
  const height = Math.max(-min, max) > 100 ? 96 : 62;
  return (
    <figure class="dial" data-stale={stale}>
      <svg viewBox={`-48 -48 96 ${height}`} aria-hidden="true">
        <path class="travel" d={arc(min, max)} />
        <circle class="target" cy={-RADIUS} r={4} style={{ rotate: `${target}deg` }} />
        <path class="needle" d={`M 0 0 V ${10 - RADIUS}`} style={{ rotate: `${degrees}deg` }} />
        <circle r={4.5} />
      </svg>
      <figcaption>
        {name} <strong class="number">{degreesText(degrees)}</strong>
        {stale && <span class="hint"> (not live)</span>}
      </figcaption>
    </figure>
  );
}
