import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { clamp } from "../ui/format";
import { useAction } from "../ui/hooks";
import { Chip, Problem } from "../ui/parts";
import { Dial, degreesText } from "./Dial";
import type { BodyWatch } from "./watch";

interface Props {
  body: BodyWatch;
  name: string;
  part: Schemas["PartState"];
  held: boolean;
}

/**
 * An arrow key moves a slider with `step="any"` by a hundredth of its range. This rounds to the
 * largest power of ten within that, at most one degree, so that a key press is never rounded away.
 */
function roundToSliderStep(degrees: number, { min, max }: Schemas["PartState"]): number {
  return Number(degrees.toFixed(clamp(Math.ceil(Math.log10(100 / (max - min))), 0, 6)));
}

export function Joint({ body, name, part, held }: Props): VNode {
  const { params } = body;
  const action = useAction();
  /** Where the slider has been put, until the station has been told. */
  const [dragged, setDragged] = useState<number>();
  const queue = useRef<{ sending: boolean; next?: number }>({ sending: false }).current;

  /** One move is in flight at a time, and only the newest waits, so none lands out of order. */
  const move = async (degrees: number): Promise<void> => {
    setDragged(degrees);
    queue.next = degrees;
    if (queue.sending) return;
    queue.sending = true;
    await action.run(async () => {
      while (queue.next !== undefined) {
        const parts = { [name]: { degrees: queue.next } };
        queue.next = undefined;
        await api.POST("/api/bodylink/command", { params, body: { parts } });
        await body.refresh();
      }
    });
    queue.sending = false;
    setDragged(undefined);
  };
  const trim = (degrees: number): Promise<void> =>
    action.run(async () => {
      await api.POST("/api/bodylink/trim", { params, body: { parts: { [name]: degrees } } });
      await body.refresh();
    });

  return (
    <fieldset class="joint" aria-label={name} disabled={held}>
      <Dial name={name} part={part} stale={body.positionsStale.value} />
      <div class="stack">
        <div class="row hint number">
          {degreesText(part.min)}
          <input
            class="grow"
            type="range"
            aria-label={`Move ${name}`}
            min={part.min - part.trim}
            max={part.max - part.trim}
            step="any"
            value={dragged ?? part.target}
            onInput={(event) => move(roundToSliderStep(event.currentTarget.valueAsNumber, part))}
          />
          {degreesText(part.max)}
        </div>
        <div class="row wrap">
          <button type="button" onClick={() => move(part.neutral)}>
            Centre
          </button>
          <label class="row hint">
            Trim
            <input
              key={part.trim}
              type="number"
              step={0.5}
              defaultValue={part.trim}
              onChange={({ currentTarget }) => trim(currentTarget.valueAsNumber || 0)}
            />
          </label>
          <span class="grow" />
          {part.celsius != null && <Chip tone="muted">{Math.round(part.celsius)} °C</Chip>}
          <span
            title={
              part.estimated
                ? "The joint has no feedback: this is where it was told to be"
                : "Read from the joint"
            }
          >
            <Chip tone={part.estimated ? "muted" : "good"}>
              {part.estimated ? "estimated" : "measured"}
            </Chip>
          </span>
        </div>
        <Problem>{action.error}</Problem>
      </div>
    </fieldset>
  );
}
