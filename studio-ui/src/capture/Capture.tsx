import "./capture.css";
import { Circle, Disc, Square } from "lucide-preact";
import type { VNode } from "preact";
import { api, body } from "../api/client";
import type { Schemas } from "../api/types";
import { MicrophoneButton } from "../home/MicrophoneButton";
import { SaveTake } from "../perception/takes/SaveTake";
import type { Bot } from "../studio/bot";
import { linkTo } from "../studio/links";
import { viewName } from "../studio/route";
import { Banner } from "../ui/Banner";
import { SECOND, stopwatch } from "../ui/format";
import { useAction, useLoad, useNow } from "../ui/hooks";
import { verdictLabel, verdictTone } from "../ui/labels";
import { Await, Card, Chip, Injected, Problem } from "../ui/parts";
import { judgedDuring } from "./utterances";

type State = Schemas["CaptureState"];

const POLL_MS = 500;
/** A capture that has had no audio for this long has no microphone. */
const DEAF_MS = 2 * SECOND;

function turn(bot: Bot, action: "start" | "stop"): Promise<unknown> {
  return api.POST(`/api/capture/${action}`, { params: { query: { bot: bot.name } } });
}

function fetchCapture(bot: Bot): Promise<State> {
  return body(api.GET("/api/capture", { params: { query: { bot: bot.name } } }));
}

/** Asks before it replaces a capture that has content and is in no take. */
async function startCapture(bot: Bot): Promise<void> {
  const { endedAt, saved, audioMs, frames } = await fetchCapture(bot);
  const isUnsaved = endedAt && !saved && audioMs + frames > 0;
  const question = "The last capture has not been saved. Discard it, and record a new one?";
  if (!isUnsaved || confirm(question)) await turn(bot, "start");
}

export function Capture({ bot }: { bot: Bot }): VNode {
  const mirrored = bot.capture.value;
  const loaded = useLoad(
    () => fetchCapture(bot),
    [mirrored],
    mirrored?.recording ? POLL_MS : undefined,
  );
  return (
    <main class="page capture">
      <Await loaded={loaded} what="the capture">
        {(state) => (
          <>
            <Recorder bot={bot} state={state} />
            {state.endedAt && (
              <Card title="Keep it">
                <p class="hint">
                  {state.saved
                    ? "It has been saved as a take."
                    : "It is held in memory until you save it."}
                </p>
                <SaveTake bot={bot.name} />
              </Card>
            )}
            {state.startedAt && <Utterances bot={bot} state={state} />}
          </>
        )}
      </Await>
    </main>
  );
}

/** A capture silences the bot, so the other views say that one is running. */
export function CaptureBanner({ bot }: { bot: Bot }): VNode | null {
  if (!bot.capture.value?.recording || viewName.value === "capture") return null;
  const stop = async (): Promise<void> => {
    await turn(bot, "stop");
    location.hash = linkTo("capture");
  };
  return (
    <Banner
      icon={Disc}
      title="Recording a capture."
      text="the bot does not reply meanwhile"
      button="Stop recording"
      act={stop}
    />
  );
}

function Recorder({ bot, state }: { bot: Bot; state: State }): VNode {
  const { recording, startedAt, endedAt, audioMs, frames } = state;
  const action = useAction();
  const now = useNow(POLL_MS);
  const elapsedMs = Math.max(0, (endedAt ?? now) - (startedAt ?? now));
  const figures = { Elapsed: stopwatch(elapsedMs), Audio: stopwatch(audioMs), Frames: frames };
  return (
    <Card title="Capture" actions={recording && <Chip tone="bad">recording</Chip>}>
      <p class="hint">
        Records up to ten minutes of what {bot.name} hears and sees, while it makes no reply.
      </p>
      <div class="pair">
        <dl class="figures">
          {Object.entries(figures).map(([name, value]) => (
            <div key={name}>
              <dt class="hint">{name}</dt>
              <dd class="number">{value}</dd>
            </div>
          ))}
        </dl>
        <div class="stack">
          <MicrophoneButton bot={bot} whileOn="This browser is the microphone" />
        </div>
      </div>
      <button
        type="button"
        class={recording ? "danger" : "primary"}
        disabled={action.busy}
        // The second click of a double one would start again, over the capture that just stopped.
        onClick={({ detail }) =>
          detail < 2 && action.run(() => (recording ? turn(bot, "stop") : startCapture(bot)))
        }
      >
        {recording ? <Square size={14} /> : <Circle size={14} />}
        {recording ? "Stop recording" : "Start recording"}
      </button>
      {recording && audioMs === 0 && elapsedMs > DEAF_MS && (
        <Problem>no audio is arriving: turn on the microphone, or connect a device</Problem>
      )}
      <Problem>{action.error}</Problem>
    </Card>
  );
}

function Utterances({ bot, state }: { bot: Bot; state: State }): VNode {
  const judged = judgedDuring(state, bot.feed.events.value);
  return (
    <Card title="Utterances">
      {judged.length === 0 && <p class="hint">No speech so far.</p>}
      <ol class="quotes">
        {judged.map(({ seq, at, text, verdict, via }) => (
          <li key={seq} class="row wrap">
            <a
              class="number"
              href={linkTo("timeline", { event: seq })}
              title="Open on the timeline"
            >
              {stopwatch(at - (state.startedAt ?? at))}
            </a>
            <p class="grow" dir="auto">
              {text || <em>no words</em>}
            </p>
            <Injected via={via} />
            <Chip tone={verdictTone(verdict)}>{verdictLabel(verdict)}</Chip>
          </li>
        ))}
      </ol>
    </Card>
  );
}
