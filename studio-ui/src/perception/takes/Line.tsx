import { Play } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import type { Schemas } from "../../api/types";
import { SECOND } from "../../ui/format";
import { verdictLabel } from "../../ui/labels";
import { Chip } from "../../ui/parts";

/** Plays the take from a time in it. */
export type PlayFrom = (ms: number) => void;

const seconds = (ms: number): string => (ms / SECOND).toFixed(1);

/** One utterance of a take. `children` stand in for its plain text. */
export function Line(props: {
  line: Schemas["Phrase"] & Partial<Schemas["TakeLine"]>;
  play: PlayFrom;
  children?: ComponentChildren;
}): VNode {
  const { text, startMs, endMs, confidence, dropped } = props.line;
  return (
    <div class="take-line">
      <p dir="auto">{text ? (props.children ?? text) : <em>no words</em>}</p>
      <div class="row wrap hint">
        <button type="button" title="Play from here" onClick={() => props.play(startMs)}>
          <Play size={11} /> {seconds(startMs)} to {seconds(endMs)} s
        </button>
        {confidence !== undefined && <span>confidence {confidence.toFixed(2)}</span>}
        {dropped && <Chip tone="warn">{verdictLabel(dropped)}</Chip>}
      </div>
    </div>
  );
}
