import { Mic, MicOff } from "lucide-preact";
import type { VNode } from "preact";
import { meterShare } from "../audio/pcm";
import { isMuted } from "../privacy/Mute";
import type { Bot } from "../studio/bot";
import { linkTo } from "../studio/links";
import { Problem } from "../ui/parts";

/** `whileOn` replaces the hint on how to address the bot. */
export function MicrophoneButton({ bot, whileOn }: { bot: Bot; whileOn?: string }): VNode {
  const { microphone } = bot;
  const state = microphone.state.value;
  const taken = state === "off" && bot.conversation.value?.output === "device";
  const name = bot.setting("WAKE_NAME")?.value ?? bot.name;
  const open = bot.setting("CONV_ALWAYS_ADDRESSED")?.value;
  const hints = {
    off: taken ? "The device's own microphone is in use" : "Turn on the microphone to talk",
    starting: "Waiting for the microphone",
    on: whileOn ?? (open ? "Just talk: the microphone is open" : `Say “hey ${name}”, or use Tap`),
  };
  return (
    <>
      <div class="microphone">
        <button
          type="button"
          class="primary"
          aria-label="Microphone"
          aria-pressed={state === "on"}
          disabled={taken}
          onClick={() => (state === "off" ? microphone.start() : microphone.stop())}
        >
          {taken ? <MicOff size={20} /> : <Mic size={20} />}
        </button>
        <span>{isMuted(bot) ? "The bot is muted, and hears nothing" : hints[state]}</span>
        <Meter bot={bot} />
      </div>
      <Problem>{microphone.problem.value}</Problem>
    </>
  );
}

/** The microphone's level, against the level that speech needs just now. */
function Meter({ bot }: { bot: Bot }): VNode {
  const key = bot.conversation.value?.mode === "speaking" ? "STT_ONSET_RMS" : "STT_SILENCE_RMS";
  const threshold = Number(bot.setting(key)?.value ?? 0);
  const level = bot.microphone.level.value;
  const label = `Speech has to pass this mark: ${key} is ${threshold}`;
  return (
    <div class="meter" data-tone={level > threshold ? "good" : "muted"}>
      <i style={{ width: `${meterShare(level) * 100}%` }} />
      <a
        href={linkTo("config", { key })}
        style={{ left: `${meterShare(threshold) * 100}%` }}
        title={label}
      >
        <span class="unseen">{label}</span>
      </a>
    </div>
  );
}
