import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { brainCall, type Call, toRequest } from "../api/call";
import { send } from "../api/client";
import { ofKind, type Schemas } from "../api/types";
import { EXPRESSIONS } from "../face/expressions";
import type { Bot } from "../studio/bot";
import { submitting, useAction } from "../ui/hooks";
import { Card, Problem, Segmented } from "../ui/parts";
import { Reach, reachOf } from "../ui/Reach";
import { CopyCurl, formatCurl } from "./CopyCurl";

const TIERS: Schemas["Tier"][] = ["good", "shaky", "garbage"];

const BRAIN = ["brain"];

type Pull = (call: Call) => void;

/** Every way to put something into the bot, and the last call made with its answer. */
export function Levers({ bot }: { bot: Bot }): VNode {
  const [last, setLast] = useState<{ call: Call; answer?: { reached?: string[] } }>();
  const [tier, setTier] = useState<Schemas["Tier"]>("good");
  const action = useAction();
  const pull: Pull = (call) =>
    action.run(async () => {
      setLast({ call });
      setLast({ call, answer: await (await send(toRequest(call))).json() });
    });

  const { name } = bot;
  const quiet = bot.conversation.value?.quiet ?? false;
  const held = ofKind(bot.feed.events.value, "playbackHold").at(-1)?.on ?? false;
  const buttons: Record<string, [string, Call]> = {
    tap: ["Tap", brainCall(name, "debug/event", { event: "tap" })],
    palm: ["Palm", brainCall(name, "debug/event", { event: "palm" })],
    quiet: [quiet ? "End quiet" : "Quiet", brainCall(name, "quiet", { on: !quiet })],
    hold: [held ? "Release" : "Hold", brainCall(name, "debug/tts-hold", { hold: !held })],
    arrive: ["Face arrives", brainCall(name, "debug/event", { event: "face-arrival" })],
    end: ["End session", brainCall(name, "session/end", undefined)],
  };

  return (
    <Card title="Inject 💉" class="levers">
      <div class="lever">
        <p class="hint">
          Touches and switches <Reach stages={BRAIN} />
        </p>
        <div class="buttons">
          {Object.entries(buttons).map(([id, [label, call]]) => (
            <div key={id} class="joined">
              <button type="button" class="grow" onClick={() => pull(call)}>
                {label}
              </button>
              <CopyCurl name={label} call={call} />
            </div>
          ))}
        </div>
      </div>
      <TextLever
        name="Hear"
        help="Judged like a real transcript"
        example={`hey ${bot.setting("WAKE_NAME")?.value ?? name}, what time is it`}
        call={(text) => brainCall(name, "debug/hear", { text, confTier: tier })}
        pull={pull}
      >
        <Segmented label="Confidence tier" options={TIERS} value={tier} onChange={setTier} />
      </TextLever>
      <TextLever
        name="Speak"
        help="Says exactly this, with no model"
        example="Dinner is ready."
        call={(text) => brainCall(name, "speak", { text })}
        pull={pull}
      />
      <TextLever
        name="Think"
        help="Starts a turn of its own once idle"
        example="Greet whoever is there."
        call={(text) => brainCall(name, "think", { text })}
        pull={pull}
      />
      <ExpressionLever bot={name} pull={pull} />
      <AudioLever bot={name} pull={pull} />
      <p class="hint">
        Typed words never reach the ring, so they are never summarized. The ring's own lever is on{" "}
        <a href="#perception">Perception</a>.
      </p>
      {last && (
        <section class="stack" aria-label="Last call">
          <pre class="command">{formatCurl(last.call)}</pre>
          {action.busy && <p class="hint">Waiting for the answer</p>}
          {last.answer?.reached && <p class="hint">It reached {reachOf(last.answer.reached)}.</p>}
          {last.answer && <pre class="answer">{JSON.stringify(last.answer, null, 2)}</pre>}
        </section>
      )}
      <Problem>{action.error}</Problem>
    </Card>
  );
}

/** Left empty, it sends its example. */
function TextLever(props: {
  name: string;
  help: string;
  example: string;
  call: (text: string) => Call;
  pull: Pull;
  children?: ComponentChildren;
}): VNode {
  const [text, setText] = useState("");
  const call = props.call(text || props.example);
  return (
    <form class="lever" onSubmit={submitting(() => props.pull(call))}>
      <p class="hint">
        {props.help} <Reach stages={BRAIN} />
      </p>
      <div class="row">
        <input
          class="grow"
          aria-label={props.name}
          placeholder={props.example}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <Trigger name={props.name} call={call} />
      </div>
      {props.children}
    </form>
  );
}

function ExpressionLever({ bot, pull }: { bot: string; pull: Pull }): VNode {
  const [expression, setExpression] = useState("happy");
  const call = brainCall(bot, "debug/face", { expression });
  return (
    <form class="lever" onSubmit={submitting(() => pull(call))}>
      <p class="hint">
        An expression, until it next falls idle <Reach stages={["face"]} />
      </p>
      <div class="row">
        <select
          class="grow"
          aria-label="Expression"
          value={expression}
          onChange={(event) => setExpression(event.currentTarget.value)}
        >
          {EXPRESSIONS.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <Trigger name="Show" call={call} />
      </div>
    </form>
  );
}

function Trigger({ name, call }: { name: string; call: Call }): VNode {
  return (
    <div class="joined">
      <button type="submit">{name}</button>
      <CopyCurl name={name} call={call} />
    </div>
  );
}

function AudioLever({ bot, pull }: { bot: string; pull: Pull }): VNode {
  const [file, setFile] = useState<File>();
  const [tap, setTap] = useState(true);
  const path = `/api/perception/debug/audio?bot=${bot}&tap=${tap}`;
  const call = { path, body: file ?? new File([], "speech.wav") };
  return (
    <form class="lever" onSubmit={submitting(() => pull(call))}>
      <p class="hint">
        An audio file <Reach stages={["perception", "ring", "brain"]} />
      </p>
      <div class="row">
        <input
          class="grow"
          type="file"
          accept="audio/*"
          aria-label="Audio file"
          required
          onChange={(event) => setFile(event.currentTarget.files?.[0])}
        />
        <Trigger name="Feed" call={call} />
      </div>
      <label class="row hint">
        <input type="checkbox" checked={tap} onChange={() => setTap(!tap)} />
        Take every utterance as addressed
      </label>
    </form>
  );
}
