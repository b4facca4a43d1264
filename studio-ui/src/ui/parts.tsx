import { CircleAlert, LoaderCircle, type LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { stationNow } from "../api/client";
import { clock, dayAndClock, sentence } from "./format";
import type { Loaded } from "./hooks";
import type { Tone } from "./theme";

interface Parent {
  children?: ComponentChildren;
}

export function Card(
  props: Parent & { title: string; class?: string; hidden?: boolean; actions?: ComponentChildren },
): VNode {
  return (
    <section class={`card ${props.class ?? ""}`} aria-label={props.title} hidden={props.hidden}>
      <header>
        <h2>{props.title}</h2>
        {props.actions}
      </header>
      {props.children}
    </section>
  );
}

export function Chip({ tone, children }: Parent & { tone: Tone }): VNode {
  return (
    <span class="chip" data-tone={tone}>
      {children}
    </span>
  );
}

export function Injected({ via }: { via?: string | null }): VNode | null {
  return via ? (
    <span role="img" aria-label="injected" title={`Injected through ${via}`}>
      💉
    </span>
  ) : null;
}

/** A time, with its day unless that is today. */
export function When({ at }: { at: number }): VNode {
  const today = new Date(stationNow()).setHours(0, 0, 0, 0);
  return <time>{at < today ? dayAndClock(at) : clock(at)}</time>;
}

/** Stands in for content: there is none, it is on its way, or it could not be had. */
export function Placeholder(props: Parent & { icon: LucideIcon; title: string }): VNode {
  return (
    <div class="placeholder">
      <props.icon size={26} />
      <strong>{props.title}</strong>
      {props.children}
    </div>
  );
}

export function Problem({ children }: { children?: string }): VNode | null {
  return children ? (
    <p class="problem" role="alert">
      <CircleAlert size={15} />
      <span>{sentence(children)}</span>
    </p>
  ) : null;
}

/** Shows what was loaded, or else that it is loading or why it failed. */
export function Await<T>(props: {
  loaded: Loaded<T>;
  what: string;
  children: (data: T) => ComponentChildren;
}): VNode {
  const { data, error, reload } = props.loaded;
  if (data !== undefined) return <>{props.children(data)}</>;
  if (!error) return <Placeholder icon={LoaderCircle} title={`Loading ${props.what}`} />;
  return (
    <Placeholder icon={CircleAlert} title={`Could not load ${props.what}`}>
      <p>{sentence(error)}</p>
      <button type="button" onClick={reload}>
        Try again
      </button>
    </Placeholder>
  );
}

export function IconButton(props: {
  icon: LucideIcon;
  label: string;
  onClick: () => unknown;
  pressed?: boolean;
  disabled?: boolean;
}): VNode {
  return (
    <button
      type="button"
      class="icon"
      title={props.label}
      aria-label={props.label}
      aria-pressed={props.pressed}
      disabled={props.disabled}
      onClick={props.onClick}
    >
      <props.icon size={16} />
    </button>
  );
}

export function Segmented<T extends string>(props: {
  label: string;
  options: readonly T[];
  value: T | undefined;
  onChange: (option: T) => void;
}): VNode {
  return (
    <fieldset class="segmented" aria-label={props.label}>
      {props.options.map((option) => (
        <button
          key={option}
          type="button"
          aria-pressed={option === props.value}
          onClick={() => props.onChange(option)}
        >
          {option}
        </button>
      ))}
    </fieldset>
  );
}

/** Names and values. Those with no value are left out. */
export function Facts({ of }: { of: Record<string, ComponentChildren> }): VNode {
  const known = Object.entries(of).filter(([, value]) => value != null && value !== "");
  return (
    <dl class="facts">
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
