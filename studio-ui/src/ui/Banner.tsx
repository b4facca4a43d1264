import { type LucideIcon, TriangleAlert } from "lucide-preact";
import type { VNode } from "preact";
import { sentence } from "./format";
import { useAction } from "./hooks";
import type { Tone } from "./theme";

/** A state that shows above every view, with the way out of it. */
export function Banner(props: {
  title: string;
  text: string;
  button: string;
  act: () => Promise<unknown>;
  icon?: LucideIcon;
  tone?: Tone;
}): VNode {
  const action = useAction();
  const Icon = props.icon ?? TriangleAlert;
  return (
    <p class="banner" role="alert" data-tone={props.tone}>
      <Icon size={16} />
      <span>
        <strong>{props.title}</strong> {sentence(action.error || props.text)}.
      </span>
      <button type="button" disabled={action.busy} onClick={() => action.run(props.act)}>
        {props.button}
      </button>
    </p>
  );
}
