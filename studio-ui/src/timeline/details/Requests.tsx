import { Copy } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body } from "../../api/client";
import type { Schemas } from "../../api/types";
import { CopyButton } from "../../ui/CopyButton";
import { count } from "../../ui/format";
import { useLoad } from "../../ui/hooks";
import { Await, Segmented } from "../../ui/parts";

type ModelRequest = Schemas["Requests"]["requests"][number];
type Message = ModelRequest["messages"][number];

/** The request for each step of a turn, without its grounding. `made` counts the requests so far. */
export function Requests({
  bot,
  turnId,
  made,
  grounded,
}: {
  bot: string;
  turnId: string;
  made: number;
  grounded: boolean;
}): VNode {
  const [chosen, setChosen] = useState("1");
  const loaded = useLoad(
    () => body(api.GET("/api/observability/requests", { params: { query: { bot, turnId } } })),
    [turnId, made],
  );
  const numbers = loaded.data?.requests.map((_, index) => `${index + 1}`) ?? [];
  const request = loaded.data?.requests[Number(chosen) - 1];
  return (
    <article aria-label="Model request">
      <header class="row">
        <h3 class="grow">Model request</h3>
        {numbers.length > 1 && (
          <Segmented label="Request" options={numbers} value={chosen} onChange={setChosen} />
        )}
        {request && (
          <CopyButton
            icon={Copy}
            label="Copy as JSON"
            text={() => JSON.stringify(request, null, 2)}
          />
        )}
      </header>
      <Await loaded={loaded} what="the request">
        {() => (request ? <Prompt request={request} /> : <p class="hint">It is no longer kept.</p>)}
      </Await>
      {grounded && <p class="hint">The grounding was added to this when it was sent.</p>}
    </article>
  );
}

function Prompt({ request: { system, tools, messages, note } }: { request: ModelRequest }): VNode {
  const asked = Math.max(
    0,
    messages.findLastIndex(({ role }) => role === "user"),
  );
  const parts = (some: Message[]): VNode[] =>
    some.map((message, index) => <Part key={index} name={message.role} text={wordsOf(message)} />);
  return (
    <div class="prompt">
      <Part name="system" text={system} />
      {tools.length > 0 && (
        <details>
          <summary>{count(tools.length, "tool")}</summary>
          <pre>{JSON.stringify(tools, null, 2)}</pre>
        </details>
      )}
      {asked > 0 && (
        <details>
          <summary>{count(asked, "earlier message")}</summary>
          {parts(messages.slice(0, asked))}
        </details>
      )}
      {parts(messages.slice(asked))}
      {note && <Part name="note" text={note} />}
    </div>
  );
}

function wordsOf(message: Message): string {
  const calls = message.role === "assistant" ? (message.calls ?? []) : [];
  return [message.text, ...calls.map((call) => `${call.name}(${call.arguments})`)]
    .join("\n")
    .trim();
}

function Part({ name, text }: { name: string; text: string }): VNode {
  return (
    <div class="part">
      <span class="hint">{name}</span>
      <p dir="auto">{text}</p>
    </div>
  );
}
