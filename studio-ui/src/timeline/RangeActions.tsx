import { Download, Eraser, type LucideIcon } from "lucide-preact";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { EraseRange } from "../privacy/Erase";
import { Export } from "./Export";
import type { Range } from "./scale";
import type { Store } from "./store";

/** What can be done with the selected range, or with the window while none is selected. */
export function RangeActions({ store }: { store: Store }): VNode {
  const bot = store.source.name;
  return (
    <>
      <Action store={store} icon={Download} name="Export">
        {(range) => <Export bot={bot} range={range} />}
      </Action>
      <Action store={store} icon={Eraser} name="Erase">
        {(range, close) => <EraseRange bot={bot} range={range} onErased={close} />}
      </Action>
    </>
  );
}

function Action(props: {
  store: Store;
  icon: LucideIcon;
  name: string;
  children: (range: Range, close: () => void) => VNode;
}): VNode {
  const { store, name } = props;
  const popover = useRef<HTMLElement>(null);
  /** The range as it was at the opening, since a live window moves on. */
  const [range, setRange] = useState<Range>();
  const title = `${name} ${store.range.value ? "the selected range" : "what is in view"}`;
  const toggle = ({ newState }: ToggleEvent): void =>
    setRange(newState === "open" ? (store.range.value ?? store.viewport.window.value) : undefined);
  return (
    <>
      <button type="button" popovertarget={name} title={title} aria-label={name}>
        <props.icon size={15} /> {name}
      </button>
      <section ref={popover} id={name} popover="auto" aria-label={name} onBeforeToggle={toggle}>
        <h2>{title}</h2>
        {range && props.children(range, () => popover.current?.hidePopover())}
        <p class="hint">To select a range, drag along the ruler, or anywhere with Shift.</p>
      </section>
    </>
  );
}
