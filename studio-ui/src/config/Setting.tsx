import { RotateCcw } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Entry } from "../api/types";
import type { Bot } from "../studio/bot";
import { submitting, useAction } from "../ui/hooks";
import { Chip, IconButton, Problem } from "../ui/parts";

const SOURCES: Record<Exclude<Entry["source"], "default">, string> = {
  file: "from station.toml",
  env: "from the environment",
  console: "set here",
  bot: "this bot's override",
};
/** Text whose default is longer than this is edited in a box of several lines. */
const LONG_TEXT = 60;

interface Props {
  entry: Entry;
  bot: Bot;
  /** Whether a change is an override for `bot`, and not for the whole station. */
  own: boolean;
  hidden: boolean;
  linked: boolean;
  /** Null resets it. */
  change: (value: unknown) => Promise<void>;
}

export function Setting({ entry, bot, own, hidden, linked, change }: Props): VNode {
  const { key, source, scope } = entry;
  const [draft, setDraft] = useState<string>();
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (linked) form.current?.scrollIntoView({ block: "center" });
  }, [linked]);

  const save = (value: unknown): Promise<void> =>
    action.run(async () => {
      await change(value);
      setDraft(undefined);
    });
  const fixed =
    scope === "startup" ? "read at start-up" : own && scope === "station" && "station-wide";
  const overridden = !own && bot.setting(key)?.source === "bot";

  return (
    <form
      ref={form}
      class={`setting ${linked ? "linked" : ""}`}
      hidden={hidden}
      aria-label={`${key} setting`}
      // The station validates, and its message says what would be right.
      noValidate
      onSubmit={submitting(() => draft !== undefined && save(draft))}
      onKeyDown={({ key }) => key === "Escape" && action.run(async () => setDraft(undefined))}
    >
      <div class="about">
        <div class="row wrap">
          <label for={key}>{key}</label>
          {source !== "default" && (
            <Chip tone={source === "bot" ? "model" : "heard"}>{SOURCES[source]}</Chip>
          )}
          {overridden && <Chip tone="warn">{bot.name} overrides this</Chip>}
          {fixed && <Chip tone="muted">{fixed}</Chip>}
        </div>
        <p>{entry.help}</p>
        <p class="hint">{limits(entry)}</p>
      </div>
      <fieldset class="row" disabled={Boolean(fixed)}>
        <Field entry={entry} draft={draft} edit={setDraft} save={save} />
        {draft !== undefined && (
          <button type="submit" class="primary" disabled={action.busy}>
            Save
          </button>
        )}
        <IconButton
          icon={RotateCcw}
          label={`Reset ${key}`}
          disabled={source !== (own ? "bot" : "console")}
          onClick={() => save(null)}
        />
      </fieldset>
      <Problem>{action.error}</Problem>
    </form>
  );
}

function limits({ type, default: preset, min, max }: Entry): string {
  if (type === "secret") return "It can be written, and never read back.";
  if (type === "switch") return `Default: ${preset ? "on" : "off"}`;
  const range = min != null && max != null ? ` · from ${min} to ${max.toLocaleString()}` : "";
  return `Default: ${preset === "" ? "empty" : preset}${range}`;
}

function Field(props: {
  entry: Entry;
  draft?: string;
  edit: (draft: string) => void;
  save: (value: unknown) => void;
}): VNode {
  const { key, type, value, default: preset } = props.entry;
  if (type === "switch") {
    const on = value === true;
    return (
      <button
        id={key}
        type="button"
        role="switch"
        aria-checked={on}
        onClick={() => props.save(!on)}
      />
    );
  }
  const secret = type === "secret";
  const shared = {
    id: key,
    class: "grow",
    value: props.draft ?? (secret ? "" : String(value)),
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      props.edit(currentTarget.value),
  };
  if (secret) {
    const placeholder = value ? "set: type to replace" : "not set";
    return (
      <input {...shared} type="password" autocomplete="new-password" placeholder={placeholder} />
    );
  }
  if (String(preset).length > LONG_TEXT) return <textarea {...shared} rows={4} />;
  return <input {...shared} inputMode={type === "text" ? "text" : "decimal"} spellcheck={false} />;
}
