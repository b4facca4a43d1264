import { X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../../api/client";
import type { Entry, Schemas } from "../../api/types";
import { grouped } from "../../config/groups";
import { submitting, useAction, useLoad } from "../../ui/hooks";
import { Card, IconButton, Problem } from "../../ui/parts";
import { Comparison } from "./Comparison";
import type { PlayFrom } from "./Line";

/** The settings of hearing, and those that shape the answer to a question. */
const TRIED = /^(STT_|PERSONA$|LLM_(URL|MODEL|API_KEY)$|PERCEPTION_GROUNDING_)/;

/** Runs a take again with other settings. Nothing is saved. */
export function Trial({ take, play }: { take: Schemas["NamedTake"]; play: PlayFrom }): VNode {
  const config = useLoad(
    () => body(api.GET("/api/config", { params: { query: { bot: take.bot } } })),
    [take.bot],
  );
  const entries = config.data?.entries.filter(({ key }) => TRIED.test(key)) ?? [];
  const [settings, setSettings] = useState<Record<string, string>>({});
  const [question, setQuestion] = useState("");
  const [result, setResult] = useState<{
    comparison: Schemas["TakeComparison"];
    changed: string[];
  }>();
  const action = useAction();
  const replay = async (): Promise<void> => {
    setResult(undefined);
    const trial = { name: take.name, settings, question: question.trim() || undefined };
    const comparison = await body(api.POST("/api/perception/takes/replay", { body: trial }));
    setResult({ comparison, changed: Object.keys(settings) });
  };
  const choose = ({ currentTarget: select }: { currentTarget: HTMLSelectElement }): void => {
    const entry = entries.find(({ key }) => key === select.value);
    if (entry)
      setSettings({ ...settings, [entry.key]: entry.type === "secret" ? "" : `${entry.value}` });
    select.value = "";
  };
  return (
    <Card title="Replay">
      <form class="stack" onSubmit={submitting(() => action.run(replay))}>
        <p class="hint">
          Hears the take again, with any settings that you change here. With a question, each side's
          model also answers it from the take's snapshots and frames. Nothing is saved.
        </p>
        {entries
          .filter(({ key }) => key in settings)
          .map((entry) => (
            <Change
              key={entry.key}
              entry={entry}
              value={settings[entry.key] ?? ""}
              edit={(value) => {
                const { [entry.key]: _, ...others } = settings;
                setSettings(value === undefined ? others : { ...settings, [entry.key]: value });
              }}
            />
          ))}
        <div class="row wrap trial">
          <select aria-label="Change a setting" onChange={choose}>
            <option value="">Change a setting…</option>
            {grouped(entries.filter(({ key }) => !(key in settings))).map(([title, members]) => (
              <optgroup key={title} label={title}>
                {members.map(({ key }) => (
                  <option key={key}>{key}</option>
                ))}
              </optgroup>
            ))}
          </select>
          <input
            class="grow"
            aria-label="Question"
            placeholder="A question, if any: what was going on?"
            value={question}
            onInput={(event) => setQuestion(event.currentTarget.value)}
          />
          <button type="submit" class="primary" disabled={action.busy}>
            {action.busy ? "Replaying" : "Replay"}
          </button>
        </div>
        <Problem>{action.error || config.error}</Problem>
      </form>
      {result && <Comparison {...result} play={play} />}
    </Card>
  );
}

/** `edit` with no value leaves the setting as it is today. */
function Change(props: { entry: Entry; value: string; edit: (value?: string) => void }): VNode {
  const { key, type, help } = props.entry;
  const field = {
    id: key,
    class: "grow",
    value: props.value,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      props.edit(currentTarget.value),
  };
  return (
    <div class="setting">
      <div class="about">
        <label for={key}>{key}</label>
        <p class="hint">{help}</p>
      </div>
      <div class="row">
        {key === "PERSONA" ? (
          <textarea {...field} rows={4} />
        ) : (
          <input
            {...field}
            {...(type === "secret" ? { type: "password" } : { spellcheck: false })}
            autocomplete="off"
          />
        )}
        <IconButton icon={X} label={`Leave ${key} as it is`} onClick={() => props.edit()} />
      </div>
    </div>
  );
}
