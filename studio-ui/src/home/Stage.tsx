import { Volume2 } from "lucide-preact";
import type { VNode } from "preact";
import type { Conversation } from "../api/types";
import { knownExpression } from "../face/expressions";
import { Face } from "../face/Face";
import type { Bot } from "../studio/bot";
import { count } from "../ui/format";
import { useNow } from "../ui/hooks";
import { MODE_TONES, OUTPUT_TONES } from "../ui/labels";
import { Chip } from "../ui/parts";
import { BodyCard } from "./BodyCard";
import { MicrophoneButton } from "./MicrophoneButton";

/** The bot as it is now, and the way to talk to it. */
export function Stage({ bot }: { bot: Bot }): VNode {
  const conversation = bot.conversation.value;
  const { speaker } = bot;
  return (
    <div class="stage">
      <section class="card" aria-label="Live">
        <div class="screen">
          <Face
            expression={knownExpression(bot.face.value?.intended)}
            mode={conversation?.mode ?? "idle"}
            dimmed={Boolean(conversation?.quiet || bot.feed.problem.value)}
            level={speaker.level}
          />
          {speaker.blocked.value && !speaker.muted.value && (
            <button type="button" class="unblock">
              <Volume2 size={14} /> Click to hear the voice
            </button>
          )}
        </div>
        {conversation && <Status conversation={conversation} />}
        {conversation?.output === "offline" && (
          <p class="row">
            <span class="hint grow">Its device is offline, so the bot has no speaker.</span>
            <button type="button" onClick={() => speaker.attachAsSpeaker()}>
              Play replies here
            </button>
          </p>
        )}
        <MicrophoneButton bot={bot} />
      </section>
      <BodyCard body={bot.body} />
    </div>
  );
}

function Status({ conversation }: { conversation: Conversation }): VNode {
  const { mode, quiet, queued, output, windowUntil } = conversation;
  return (
    <div class="row status">
      <strong class="mode" data-tone={MODE_TONES[mode]} role="status" aria-label="Mode">
        {mode}
      </strong>
      {windowUntil && <Countdown until={windowUntil} />}
      <span class="grow" />
      {queued > 0 && <Chip tone="heard">{count(queued, "queued utterance")}</Chip>}
      {quiet && <Chip tone="warn">quiet</Chip>}
      <Chip tone={OUTPUT_TONES[output]}>{output}</Chip>
    </div>
  );
}

function Countdown({ until }: { until: number }): VNode {
  const seconds = Math.max(0, until - useNow(100)) / 1000;
  return (
    <span class="hint number" role="timer">
      closes in {seconds.toFixed(1)} s
    </span>
  );
}
