import { FolderOpen, PackageOpen } from "lucide-preact";
import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { toRequest } from "../../api/call";
import { send } from "../../api/client";
import { clock, dayAndClock, duration, sentence } from "../../ui/format";
import { Chip, Facts, IconButton } from "../../ui/parts";
import { around } from "../scale";
import type { Store } from "../store";
import type { Opened } from "./source";

export type Bundle = Opened & { fileName: string };

const CLOSE_UP_MS = 20_000;

/** The station reads and replays the file, and stores nothing of it. */
export async function readBundle(file: File): Promise<Bundle> {
  const answer = await send(toRequest({ path: "/api/observability/incident/open", body: file }));
  return { ...(await answer.json()), fileName: file.name };
}

export function OpenBundle(props: { busy: boolean; open: (file: File) => void }): VNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton
        icon={FolderOpen}
        label="Open a bundle"
        disabled={props.busy}
        onClick={() => input.current?.click()}
      />
      <input
        ref={input}
        type="file"
        accept=".bundle,.mcap"
        hidden
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          if (file) props.open(file);
          currentTarget.value = "";
        }}
      />
    </>
  );
}

export function BundleBar({ bundle, close }: { bundle: Bundle; close: () => void }): VNode {
  return (
    <p class="banner" role="status" data-tone="model">
      <PackageOpen size={16} />
      <span>
        <strong>A bundle, read-only.</strong> This is <bdi>{bundle.fileName}</bdi>, a recording of{" "}
        {bundle.bot}. Nothing below is live.
      </span>
      <button type="button" onClick={close}>
        Back to live
      </button>
    </p>
  );
}

/** What the bundle says of itself, and how it replays on this station. */
export function About({ bundle, store }: { bundle: Bundle; store: Store }): VNode {
  const { from, to, version, models, settings, changes, restarts, holds, anomalies, replay } =
    bundle;
  const changed = Object.entries(settings).map(([key, value]) => [key, JSON.stringify(value)]);
  const later = changes.map(
    ({ at, key, value }) => `${clock(at)} ${key} = ${JSON.stringify(value)}`,
  );
  return (
    <div class="columns">
      <article aria-label="Anomalies">
        <header class="row">
          <h3>Anomalies</h3>
        </header>
        {anomalies.length === 0 && <p class="hint">None were detected.</p>}
        {anomalies.map(({ at, title, detail }, index) => (
          <div key={index} class="why" data-tone="warn">
            <p class="row">
              <strong class="grow">{sentence(title)}</strong>
              <button type="button" onClick={() => store.viewport.show(around(at, CLOSE_UP_MS))}>
                <time>{clock(at)}</time>
              </button>
            </p>
            <p>{detail}</p>
          </div>
        ))}
      </article>
      <article aria-label="Bundle">
        <header class="row">
          <h3>Bundle</h3>
        </header>
        <p class="hint">{holds.summary}</p>
        <Facts
          of={{
            Range: `${dayAndClock(from)} + ${duration(to - from)}`,
            Version: version,
            ...models,
            ...Object.fromEntries(changed),
            Changes: later.join(", "),
            Starts: restarts.map((at) => clock(at)).join(", "),
          }}
        />
      </article>
      <article aria-label="Replay">
        <header class="row">
          <h3>Replayed here</h3>
          <Chip tone={replay.identical ? "good" : "bad"}>
            {replay.identical ? "identical" : "not identical"}
          </Chip>
        </header>
        <pre>{replay.report}</pre>
      </article>
    </div>
  );
}
