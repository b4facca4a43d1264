import { Download } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { send } from "../api/client";
import { moment } from "../api/events";
import type { Schemas } from "../api/types";
import { submitting, useAction, useLoad } from "../ui/hooks";
import { Problem, Segmented } from "../ui/parts";
import { RangeFields, toFields, toRange } from "../ui/RangeFields";
import type { Range } from "./scale";

const FORMATS = {
  md: "A report for a colleague or a language model, with the anomalies first.",
  json: "The events, settings and anomalies, for a program.",
  mcap: "For Foxglove and ROS tools. It can be replayed too.",
  bundle: "One file that station replay runs again, and that any Studio opens.",
};
type Format = keyof typeof FORMATS;

/** Downloads a range as an incident, and first says what that would give away. */
export function Export(props: { bot: string; range: Range }): VNode {
  const { bot } = props;
  const [fields, setFields] = useState(() => toFields(props.range));
  const [format, setFormat] = useState<Format>("md");
  const [redact, setRedact] = useState(false);
  const action = useAction();
  const range = toRange(fields);
  const get = (format: Format): Promise<Response> => {
    const ends = `from=${moment(range?.from)}&to=${moment(range?.to)}`;
    const query = `bot=${bot}&${ends}&format=${format}&redact=${redact}`;
    return send(new Request(`/api/observability/incident?${query}`));
  };
  const preview = useLoad<Schemas["Incident"]>(
    async () => range && (await get("json")).json(),
    [range?.from, range?.to, redact],
  );
  const download = async (): Promise<void> => {
    const href = URL.createObjectURL(await (await get(format)).blob());
    const download = `${bot}-${range?.from}.${format}`;
    Object.assign(document.createElement("a"), { href, download }).click();
    URL.revokeObjectURL(href);
  };
  // The preview is of the events alone, and cannot vouch for what the clips hold.
  const audible = !redact && (format === "mcap" || format === "bundle");
  return (
    <form class="stack" onSubmit={submitting(() => action.run(download))}>
      <RangeFields fields={fields} onChange={setFields} />
      <Segmented
        label="Format"
        options={Object.keys(FORMATS) as Format[]}
        value={format}
        onChange={setFormat}
      />
      <p class="hint">{FORMATS[format]}</p>
      <label class="row">
        <input type="checkbox" checked={redact} onChange={() => setRedact(!redact)} />
        Redact overheard speech and all audio
      </label>
      <output class="hint">
        {audible
          ? "This export holds what was said to and by the bot, any overheard speech, and the audio clips."
          : preview.data?.holds.summary}
      </output>
      <button type="submit" class="primary" disabled={!range || action.busy}>
        <Download size={15} /> Download
      </button>
      <Problem>{action.error || preview.error}</Problem>
    </form>
  );
}
