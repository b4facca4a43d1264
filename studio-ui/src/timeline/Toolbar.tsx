import { useComputed } from "@preact/signals";
import { CalendarRange, Keyboard, Link, Scan, ZoomIn, ZoomOut } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { CopyButton } from "../ui/CopyButton";
import { clock, DAY, day, duration, HOUR, MINUTE } from "../ui/format";
import { submitting } from "../ui/hooks";
import { IconButton, Segmented } from "../ui/parts";
import { RangeFields, toFields, toRange } from "../ui/RangeFields";
import { linkOf } from "./address";
import { SHORTCUTS } from "./keys";
import { RangeActions } from "./RangeActions";
import { spanOf } from "./scale";
import type { Store } from "./store";
import type { Viewport } from "./viewport";

const SPANS = { "1m": MINUTE, "15m": 15 * MINUTE, "1h": HOUR, "1d": DAY, "7d": 7 * DAY };
const NAMES = Object.keys(SPANS) as (keyof typeof SPANS)[];
const KEY_NAMES: Record<string, string> = { ArrowLeft: "←", ArrowRight: "→", Escape: "Esc" };

/** `children` are more tools. */
export function Toolbar({
  store,
  children,
}: {
  store: Store;
  children?: ComponentChildren;
}): VNode {
  const { viewport, source } = store;
  const span = useComputed(() => Math.round(spanOf(viewport.window.value))).value;
  const live = viewport.live.value;
  const link = (): string => {
    viewport.show(viewport.window.value);
    return new URL(`?bot=${source.name}${linkOf(store)}`, location.href).href;
  };
  return (
    <div class="toolbar row wrap">
      {source.bot && (
        <>
          <button
            type="button"
            class="live"
            aria-pressed={live}
            onClick={() => viewport.toggleLive()}
          >
            Live
          </button>
          <Segmented
            label="Show the last"
            options={NAMES}
            value={NAMES.find((name) => live && SPANS[name] === span)}
            onChange={(name) => viewport.follow(SPANS[name])}
          />
        </>
      )}
      <RangePicker viewport={viewport} />
      <span class="grow" />
      {source.bot && (
        <div class="row">
          <RangeActions store={store} />
        </div>
      )}
      <div class="tools">
        <IconButton icon={ZoomOut} label="Zoom out" onClick={() => viewport.zoom(2)} />
        <IconButton icon={ZoomIn} label="Zoom in" onClick={() => viewport.zoom(0.5)} />
        <IconButton
          icon={Scan}
          label="Fit the selection, or everything"
          onClick={() => store.fit()}
        />
        {source.bot && <CopyButton icon={Link} label="Copy a link to this moment" text={link} />}
        {children}
        <button
          type="button"
          class="icon keys"
          popovertarget="shortcuts"
          title="Keys"
          aria-label="Keys"
        >
          <Keyboard size={16} />
        </button>
      </div>
      <div id="shortcuts" popover="auto">
        <h2>Keys</h2>
        {SHORTCUTS.map(({ keys, does }) => (
          <p key={does} class="row">
            <span class="grow">{does}</span>
            {keys.map((key) => (
              <kbd key={key}>{KEY_NAMES[key] ?? key}</kbd>
            ))}
          </p>
        ))}
        <p class="hint">
          Drag to pan, and along the ruler or with Shift to select a range. Scroll or pinch to zoom.
          Click a density band to go closer.
        </p>
      </div>
    </div>
  );
}

function RangePicker({ viewport }: { viewport: Viewport }): VNode {
  const [fields, setFields] = useState({ From: "", To: "" });
  const popover = useRef<HTMLFormElement>(null);
  const label = useComputed(() => {
    const window = viewport.window.value;
    return `${day(window.from)}, ${clock(window.from)} + ${duration(spanOf(window))}`;
  });
  const range = toRange(fields);
  const fill = (): void => setFields(toFields(viewport.window.value));
  const show = (): void => {
    if (range) viewport.show(range);
    popover.current?.hidePopover();
  };
  return (
    <>
      <button
        type="button"
        class="number"
        popovertarget="range"
        title="Choose a range"
        onClick={fill}
      >
        <CalendarRange size={15} /> {label}
      </button>
      <form ref={popover} id="range" popover="auto" onSubmit={submitting(show)}>
        <h2>Show a range</h2>
        <RangeFields fields={fields} onChange={setFields} />
        <button type="submit" class="primary" disabled={!range}>
          Show
        </button>
      </form>
    </>
  );
}
