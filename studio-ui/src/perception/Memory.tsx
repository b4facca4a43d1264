import { Pencil, Trash2, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api } from "../api/client";
import type { Schemas } from "../api/types";
import { linkTo } from "../studio/links";
import { submitting, useAction } from "../ui/hooks";
import { Chip, IconButton, Injected, Problem, When } from "../ui/parts";

export function Memory(props: { memory: Schemas["Memory"]; onChange: () => void }): VNode {
  const { id, text, who, overheard, sources, supersededBy } = props.memory;
  const [draft, setDraft] = useState<string>();
  const action = useAction();
  const params = { path: { id } };
  const save = async (text: string): Promise<void> => {
    await api.PATCH("/api/perception/memories/{id}", { params, body: { text } });
    setDraft(undefined);
    props.onChange();
  };
  const forget = async (): Promise<void> => {
    const also =
      "It goes from the ring, the summary and history too. The timeline keeps its record";
    if (!confirm(`Forget “${text}”? ${also} until that is erased.`)) return;
    await api.DELETE("/api/perception/memories/{id}", { params });
    props.onChange();
  };
  return (
    <li>
      {draft === undefined ? (
        <div class="row fact">
          <p class="grow" dir="auto">
            {supersededBy ? <s>{text}</s> : text}
          </p>
          <IconButton icon={Pencil} label="Edit" onClick={() => setDraft(text)} />
          <IconButton icon={Trash2} label="Forget" onClick={() => action.run(forget)} />
        </div>
      ) : (
        <form class="row" onSubmit={submitting(() => action.run(() => save(draft)))}>
          <input
            class="grow"
            aria-label="The memory"
            required
            value={draft}
            onInput={(event) => setDraft(event.currentTarget.value)}
          />
          <button type="submit" class="primary" disabled={action.busy}>
            Save
          </button>
          <IconButton icon={X} label="Cancel" onClick={() => setDraft(undefined)} />
        </form>
      )}
      <div class="row wrap hint">
        {supersededBy && <Chip tone="warn">superseded</Chip>}
        {overheard && <Chip tone="muted">overheard</Chip>}
        {who && <bdi>{who}</bdi>}
        {sources.map((source, index) => (
          <Source key={index} source={source} />
        ))}
      </div>
      <Problem>{action.error}</Problem>
    </li>
  );
}

function Source({ source }: { source: Schemas["MemorySource"] }): VNode {
  const { startedAt, utteranceId, turnId, via } = source;
  return (
    <span>
      <Injected via={via} />{" "}
      <a href={linkTo("timeline", { at: startedAt })} title="Open on the timeline">
        {turnId ? "told" : utteranceId ? "heard" : "added"} <When at={startedAt} />
      </a>
    </span>
  );
}
