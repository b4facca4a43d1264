import { Keyboard, Maximize, Mic, MicOff, SendHorizontal, Video, VideoOff } from "lucide-preact";
import type { VNode } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Face } from "../face/Face";
import { describeMissingBot } from "../ui/format";
import { submitting } from "../ui/hooks";
import { IconButton, Problem } from "../ui/parts";
import type { Tone } from "../ui/theme";
import { Phone } from "./phone";
import { Touch } from "./Touch";

export function FacePage({ bot }: { bot: string }): VNode {
  const phone = useMemo(() => new Phone(bot), [bot]);
  useEffect(() => () => phone.close(), [phone]);
  const { link } = phone;
  const { expression, mode, quiet, muted } = link.face.value;
  const started = phone.started.value;
  const deaf = muted || (started && !phone.hearing.value);
  const [status, tone] = statusOf(phone);
  const isMissing = link.state.value === "missing";
  const tap = (): void => {
    if (started) link.send({ type: "event", event: "tap" });
    else if (!isMissing) void phone.start();
  };
  return (
    <main>
      <Touch onTap={tap} onPalm={() => link.send({ type: "event", event: "palm" })}>
        <Face
          canvasRef={phone.canvas}
          expression={expression}
          mode={mode}
          dimmed={quiet || deaf || link.state.value !== "connected"}
          level={phone.call.level}
          onShown={(shown) => link.report(shown)}
        />
      </Touch>
      <div class="notices">
        <p role="status" data-tone={tone}>
          {status}
        </p>
        <Problem>{link.problem.value || phone.problem.value || phone.call.problem.value}</Problem>
      </div>
      <div class="controls">
        {isMissing ? (
          <button type="button" class="start" onClick={() => link.createBot()}>
            Create it
          </button>
        ) : started ? (
          <Controls phone={phone} />
        ) : (
          <button type="button" class="primary start" onClick={() => phone.start()}>
            <Mic size={18} /> {link.state.value === "dismissed" ? "Use this screen" : "Start"}
          </button>
        )}
      </div>
    </main>
  );
}

function statusOf(phone: Phone): [string, Tone] {
  const { bot, link, call, started, hearing } = phone;
  const { mode, quiet, muted } = link.face.value;
  if (link.state.value === "missing") return [describeMissingBot(bot, link.hasConnected), "bad"];
  if (link.state.value === "dismissed") return ["Disconnected", "bad"];
  if (link.state.value === "connecting") return ["Connecting to the station…", "warn"];
  if (muted) return ["Muted at the station", "bad"];
  if (!started.value) return ["Start to turn on the sound", "muted"];
  if (phone.muted.value) return ["Muted", "bad"];
  if (!call.connected.value) return ["Connecting the sound…", "warn"];
  if (!hearing.value) return ["Microphone off", "bad"];
  if (quiet) return ["Quiet: tap to wake", "warn"];
  if (mode === "idle") return ["Tap to talk", "muted"];
  if (mode === "thinking") return ["Thinking", "muted"];
  return mode === "speaking" ? ["Tap to interrupt", "muted"] : ["Listening", "voice"];
}

function Controls({ phone }: { phone: Phone }): VNode {
  const [typing, setTyping] = useState(false);
  const hearing = phone.hearing.value;
  const filming = phone.camera.state.value === "on";
  const fullScreen = (): Promise<void> =>
    document.fullscreenElement ? document.exitFullscreen() : document.body.requestFullscreen();
  return (
    <>
      {typing && <TextBox phone={phone} />}
      <div class="row buttons">
        <IconButton
          icon={hearing ? Mic : MicOff}
          label="Mute"
          pressed={!hearing}
          onClick={() => phone.setMuted(hearing)}
        />
        <IconButton
          icon={filming ? Video : VideoOff}
          label="Camera"
          pressed={filming}
          onClick={() => phone.toggleCamera()}
        />
        <IconButton
          icon={Keyboard}
          label={typing ? "Hide the text box" : "Type"}
          onClick={() => setTyping(!typing)}
        />
        {document.fullscreenEnabled && (
          <IconButton icon={Maximize} label="Full screen" onClick={fullScreen} />
        )}
      </div>
    </>
  );
}

function TextBox({ phone }: { phone: Phone }): VNode {
  const { link, draft, sending } = phone;
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  return (
    <form class="row" onSubmit={submitting(() => phone.sendDraft())}>
      <input
        ref={input}
        class="grow"
        aria-label="Say"
        placeholder="Say something"
        enterkeyhint="send"
        maxLength={8000}
        value={draft.value}
        onInput={(event) => {
          draft.value = event.currentTarget.value;
        }}
      />
      <button
        type="submit"
        class="primary"
        aria-label="Send"
        disabled={!draft.value.trim() || sending.value || link.state.value !== "connected"}
      >
        <SendHorizontal size={18} />
      </button>
    </form>
  );
}
