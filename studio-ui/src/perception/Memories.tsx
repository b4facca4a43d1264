import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../api/client";
import type { Bot } from "../studio/bot";
import { submitting, useAction, useLoad, useSettled } from "../ui/hooks";
import { Await, Card, Problem } from "../ui/parts";
import { Memory } from "./Memory";

const PAGE = 50;

export function Memories({ bot }: { bot: Bot }): VNode {
  const [search, setSearch] = useState("");
  const [all, setAll] = useState(false);
  /** The id that the page shown lies before, unless it is the newest. */
  const [before, setBefore] = useState<number>();
  const q = useSettled(search.trim());
  const query = { bot: bot.name, q, all, before, limit: PAGE };
  const loaded = useLoad(
    () => body(api.GET("/api/perception/memories", { params: { query } })),
    [q, all, before, bot.memoryVersion.value],
  );
  const superseded = (
    <label class="row hint">
      <input type="checkbox" checked={all} disabled={q !== ""} onChange={() => setAll(!all)} />
      Superseded too
    </label>
  );
  return (
    <Card title="Memories" class="memories" actions={superseded}>
      <input
        type="search"
        aria-label="Search the memories"
        placeholder="Search by words or meaning"
        value={search}
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <Await loaded={loaded} what="the memories">
        {({ memories }) => (
          <>
            {memories.length === 0 && (
              <p class="hint">{q ? "No memory matches." : "No memories."}</p>
            )}
            <ol class="quotes">
              {memories.map((memory) => (
                <Memory key={memory.id} memory={memory} onChange={loaded.reload} />
              ))}
            </ol>
            {!q && (before || memories.length === PAGE) && (
              <div class="row">
                <button type="button" disabled={!before} onClick={() => setBefore(undefined)}>
                  Newest
                </button>
                <button
                  type="button"
                  disabled={memories.length < PAGE}
                  onClick={() => setBefore(memories.at(-1)?.id)}
                >
                  Older
                </button>
              </div>
            )}
          </>
        )}
      </Await>
      <NewMemory bot={bot.name} />
    </Card>
  );
}

function NewMemory({ bot }: { bot: string }): VNode {
  const [text, setText] = useState("");
  const action = useAction();
  const remember = async (): Promise<void> => {
    await api.POST("/api/perception/memories", { params: { query: { bot } }, body: { text } });
    setText("");
  };
  return (
    <form class="stack" onSubmit={submitting(() => action.run(remember))}>
      <div class="row">
        <input
          class="grow"
          aria-label="A new memory"
          placeholder="My dog is called Biscuit"
          required
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button type="submit" disabled={action.busy}>
          Remember
        </button>
      </div>
      <Problem>{action.error}</Problem>
    </form>
  );
}
