import { Ear } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { toRequest } from "../api/call";
import { api, body, send } from "../api/client";
import type { Schemas } from "../api/types";
import { CopyCurl } from "../home/CopyCurl";
import type { Bot } from "../studio/bot";
import { count } from "../ui/format";
import { submitting, useAction, useLoad } from "../ui/hooks";
import { Await, Card, Placeholder, Problem } from "../ui/parts";
import { Quotes } from "../ui/Quotes";
import { Reach, reachOf } from "../ui/Reach";

/** Most snapshots enter the ring with no event of their own. */
const POLL_MS = 1500;
const EXAMPLE = "The spare key is under the blue pot.";

export function Ring({ bot }: { bot: Bot }): VNode {
  const ring = useLoad(
    () => body(api.GET("/api/perception/snapshots", { params: { query: { bot: bot.name } } })),
    [bot.memoryVersion.value],
    POLL_MS,
  );
  const total = ring.data && (
    <span class="hint">{count(ring.data.snapshots.length, "snapshot")}</span>
  );
  return (
    <Card title="Ring" class="ring" actions={total}>
      <SpeechLever bot={bot.name} />
      <Await loaded={ring} what="the ring">
        {({ snapshots }) =>
          snapshots.length > 0 ? (
            <Quotes quotes={snapshots.toReversed()} bot={bot.name} />
          ) : (
            <Placeholder icon={Ear} title="The ring is empty">
              <p>
                Real audio, the camera and the body fill it. Say and Hear on Home never do: they
                reach only the brain.
              </p>
            </Placeholder>
          )
        }
      </Await>
    </Card>
  );
}

/** Left empty, it sends its example. */
function SpeechLever({ bot }: { bot: string }): VNode {
  const [text, setText] = useState("");
  const [who, setWho] = useState("");
  const [addressed, setAddressed] = useState(false);
  const [reached, setReached] = useState<string[]>();
  const action = useAction();
  const speech: Schemas["Speech"] = { text: text || EXAMPLE, who: who || undefined, addressed };
  const call = { path: `/api/perception/debug/speech?bot=${bot}`, body: speech };
  const inject = async (): Promise<void> => {
    setReached(undefined);
    const answer: Schemas["Overheard"] = await (await send(toRequest(call))).json();
    setReached(answer.reached);
    setText("");
  };
  return (
    <form class="lever" onSubmit={submitting(() => action.run(inject))}>
      <p class="hint">
        Speech 💉 that starts no turn <Reach stages={["ring"]} />
      </p>
      <div class="row">
        <input
          class="grow"
          aria-label="Speech"
          placeholder={EXAMPLE}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <div class="joined">
          <button type="submit">Inject</button>
          <CopyCurl name="Inject" call={call} />
        </div>
      </div>
      <div class="row">
        <input
          class="grow"
          aria-label="Who"
          placeholder="Who said it, if known"
          value={who}
          onInput={(event) => setWho(event.currentTarget.value)}
        />
        <label class="row hint">
          <input type="checkbox" checked={addressed} onChange={() => setAddressed(!addressed)} />
          Meant for the bot
        </label>
      </div>
      {reached && <output class="hint">It reached {reachOf(reached)}.</output>}
      <Problem>{action.error}</Problem>
    </form>
  );
}
