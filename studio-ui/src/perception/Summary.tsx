import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import type { Bot } from "../studio/bot";
import { count } from "../ui/format";
import { useAction, useLoad } from "../ui/hooks";
import { Await, Card, Problem, When } from "../ui/parts";

export function Summary({ bot }: { bot: Bot }): VNode {
  const params = { query: { bot: bot.name } };
  const summary = useLoad(
    () => body(api.GET("/api/perception/summary", { params })),
    [bot.memoryVersion.value],
  );
  const [run, setRun] = useState<Schemas["SummaryRun"]>();
  const action = useAction();
  const summarize = async (): Promise<void> => {
    setRun(undefined);
    setRun(await body(api.POST("/api/perception/summarize", { params })));
  };
  const runNow = (
    <button type="button" disabled={action.busy} onClick={() => action.run(summarize)}>
      Run now
    </button>
  );
  return (
    <Card title="Summary" actions={runNow}>
      <Await loaded={summary} what="the summary">
        {({ lines }) =>
          lines.length > 0 ? (
            <ol class="summary-lines">
              {lines.toReversed().map(({ startedAt, text }, index) => (
                <li key={index}>
                  <When at={startedAt} />
                  <p dir="auto">{text}</p>
                </li>
              ))}
            </ol>
          ) : (
            <p class="hint">Nothing yet. It runs by itself when the ring has something new.</p>
          )
        }
      </Await>
      {run && (
        <output class="hint">
          It was offered {count(run.offered, "new snapshot")}, kept {count(run.kept.length, "line")}{" "}
          and noticed {count(run.noticed.length, "memory", "memories")}.
        </output>
      )}
      <Problem>{action.error}</Problem>
    </Card>
  );
}
