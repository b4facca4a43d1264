import { Play, X } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Schemas } from "../../api/types";
import { SECOND } from "../../ui/format";
import { submitting, useAction } from "../../ui/hooks";
import { Card, IconButton, Problem } from "../../ui/parts";
import { type Draft, draftsOf, nextDraft, phrasesOf } from "./drafts";
import { Line, type PlayFrom } from "./Line";

/** What was heard at the time, and what a person says was really spoken. */
export function Truth(props: {
  take: Schemas["NamedTake"];
  play: PlayFrom;
  onChange: () => void;
}): VNode {
  const { take, play } = props;
  const [drafts, setDrafts] = useState<Draft[]>();
  const action = useAction();
  const save = (truth: Schemas["Phrase"][] | null): Promise<void> =>
    action.run(async () => {
      await api.POST("/api/perception/takes/correct", { body: { name: take.name, truth } });
      setDrafts(undefined);
      props.onChange();
    });
  const correct = !drafts && (
    <button type="button" onClick={() => setDrafts(draftsOf(take))}>
      Correct it
    </button>
  );
  const lines = (title: string, some: Schemas["Phrase"][]): VNode => (
    <div class="stack">
      <h3>{title}</h3>
      {some.length === 0 && <em>No speech</em>}
      {some.map((line, index) => (
        <Line key={index} line={line} play={play} />
      ))}
    </div>
  );
  return (
    <Card title="Transcript" actions={correct}>
      <div class="pair">
        {lines("Heard at the time", take.heard)}
        {take.truth && !drafts && lines("Ground truth", take.truth)}
      </div>
      {drafts && (
        <form class="stack" onSubmit={submitting(() => save(phrasesOf(drafts)))}>
          <h3>Ground truth</h3>
          <p class="hint">
            What was really said, and from when to when in seconds. Replays and sweeps are scored
            against it.
          </p>
          {drafts.map((draft, index) => (
            <Phrase
              key={index}
              draft={draft}
              play={play}
              edit={(...edited) => setDrafts(drafts.toSpliced(index, 1, ...edited))}
            />
          ))}
          <div class="row wrap">
            <button type="submit" class="primary" disabled={action.busy}>
              Save as ground truth
            </button>
            <button
              type="button"
              onClick={() => setDrafts([...drafts, nextDraft(drafts, take.durationMs)])}
            >
              Add a phrase
            </button>
            <button type="button" onClick={() => setDrafts(undefined)}>
              Cancel
            </button>
            {take.truth && (
              <button type="button" class="danger" onClick={() => save(null)}>
                Remove the correction
              </button>
            )}
          </div>
          <Problem>{action.error}</Problem>
        </form>
      )}
    </Card>
  );
}

/** `edit` takes what stands in its place, which is nothing to remove it. */
function Phrase(props: {
  draft: Draft;
  play: PlayFrom;
  edit: (...drafts: Draft[]) => void;
}): VNode {
  const { draft, play, edit } = props;
  const field = (name: keyof Draft) => ({
    "aria-label": name,
    required: true,
    value: draft[name],
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) =>
      edit({ ...draft, [name]: currentTarget.value }),
  });
  return (
    <div class="row wrap phrase">
      <IconButton
        icon={Play}
        label="Play from here"
        onClick={() => play(Number(draft.Start) * SECOND)}
      />
      <input {...field("Start")} type="number" min={0} step={0.001} />
      <input {...field("End")} type="number" min={draft.Start} step={0.001} />
      <div class="row grow">
        <input {...field("Words")} class="grow" dir="auto" />
        <IconButton icon={X} label="Remove the phrase" onClick={() => edit()} />
      </div>
    </div>
  );
}
