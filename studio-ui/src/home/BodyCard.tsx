import type { VNode } from "preact";
import { Dial } from "../body/Dial";
import type { BodyWatch } from "../body/watch";
import { OUTPUT_TONES } from "../ui/labels";
import { Card, Chip } from "../ui/parts";

export function BodyCard({ body }: { body: BodyWatch }): VNode | null {
  const state = body.state.value;
  const parts = Object.entries(state?.parts ?? {});
  if (!state || parts.length === 0) return null;
  const actions = (
    <span class="row">
      {state.lease.holder && <span class="hint">controlled by {state.lease.holder}</span>}
      <Chip tone={OUTPUT_TONES[state.output]}>{state.output}</Chip>
    </span>
  );
  return (
    <Card title="Body" actions={actions}>
      <div class="dials">
        {parts.map(([name, part]) => (
          <Dial key={name} name={name} part={part} stale={body.positionsStale.value} />
        ))}
      </div>
    </Card>
  );
}
