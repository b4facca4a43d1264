import { Trash2 } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../../api/client";
import type { Bot } from "../../studio/bot";
import { linkTo } from "../../studio/links";
import { count, duration, MINUTE } from "../../ui/format";
import { useAction, useLoad } from "../../ui/hooks";
import { Await, Card, Chip, IconButton, Problem, When } from "../../ui/parts";
import { SaveTake } from "./SaveTake";

const WINDOWS = [MINUTE / 2, 2 * MINUTE, 10 * MINUTE];

export function Takes({ bot }: { bot: Bot }): VNode {
  const loaded = useLoad(
    () => body(api.GET("/api/perception/takes", { params: { query: { bot: bot.name } } })),
    [bot.feed.connections.value],
  );
  /** 0 stands for the last capture. */
  const [windowMs, setWindowMs] = useState(MINUTE / 2);
  const action = useAction();
  const remove = async (name: string): Promise<void> => {
    if (!confirm(`Delete the take “${name}”? This cannot be undone.`)) return;
    await api.POST("/api/perception/takes/delete", { body: { name } });
    loaded.reload();
  };
  return (
    <Card title="Takes" actions={<a href="#capture">Record a capture</a>}>
      <SaveTake bot={bot.name} windowMs={windowMs || undefined}>
        <select
          aria-label="What to save"
          value={windowMs}
          onChange={(event) => setWindowMs(Number(event.currentTarget.value))}
        >
          {WINDOWS.map((ms) => (
            <option key={ms} value={ms}>
              The last {duration(ms)}
            </option>
          ))}
          {bot.capture.value?.startedAt && <option value={0}>The last capture</option>}
        </select>
      </SaveTake>
      <Await loaded={loaded} what="the takes">
        {({ takes, unreadable }) => (
          <>
            {takes.length === 0 && (
              <p class="hint">A take is a recording that can be heard again with other settings.</p>
            )}
            <ol class="quotes">
              {takes.map(({ name, startedAt, durationMs, utterances, frames, corrected }) => (
                <li key={name} class="row">
                  <div class="row wrap grow">
                    <a href={linkTo("perception", { take: name })}>{name}</a>
                    {corrected && <Chip tone="good">corrected</Chip>}
                    <span class="hint">
                      <When at={startedAt} /> · {duration(durationMs)} ·{" "}
                      {count(utterances, "utterance")} · {count(frames, "frame")}
                    </span>
                  </div>
                  <IconButton
                    icon={Trash2}
                    label={`Delete ${name}`}
                    onClick={() => action.run(() => remove(name))}
                  />
                </li>
              ))}
            </ol>
            {unreadable.map((why) => (
              <Problem key={why}>{why}</Problem>
            ))}
          </>
        )}
      </Await>
      <Problem>{action.error}</Problem>
    </Card>
  );
}
