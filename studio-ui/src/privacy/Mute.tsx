import { EarOff } from "lucide-preact";
import type { VNode } from "preact";
import { api, body } from "../api/client";
import type { Bot } from "../studio/bot";
import { Banner } from "../ui/Banner";
import { useAction } from "../ui/hooks";
import { Problem } from "../ui/parts";

const KEY = "PERCEPTION_MUTE";

export function isMuted(bot: Bot): boolean {
  return bot.setting(KEY)?.value === true;
}

/** Unmuting leaves no override unless all bots are muted. Throws if a mute was not saved. */
async function setMuted({ name }: Bot, muted: boolean): Promise<void> {
  const { entries } = await body(api.GET("/api/config"));
  const allMuted = entries.find(({ key }) => key === KEY)?.value;
  const changes = { [KEY]: muted || allMuted ? muted : null };
  const request = { params: { query: { bot: name } }, body: changes };
  const { saveError } = await body(api.PATCH("/api/config", request));
  if (saveError) throw new Error(`it is muted, but a restart would undo that: ${saveError}`);
}

export function MuteBanner({ bot }: { bot: Bot }): VNode | null {
  if (!isMuted(bot)) return null;
  return (
    <Banner
      icon={EarOff}
      tone="warn"
      title="Muted."
      text="the microphone and the camera are ignored"
      button="Unmute"
      act={() => setMuted(bot, false)}
    />
  );
}

export function MuteSwitch({ bot }: { bot: Bot }): VNode {
  const action = useAction();
  const muted = isMuted(bot);
  return (
    <div class="stack">
      <div class="row">
        <label class="grow" for="mute">
          <strong>Mute</strong>{" "}
          <span class="hint">
            The microphone and the camera are ignored, so nothing is heard, seen or recorded.
          </span>
        </label>
        <button
          id="mute"
          type="button"
          role="switch"
          aria-checked={muted}
          onClick={() => action.run(() => setMuted(bot, !muted))}
        />
      </div>
      <Problem>{action.error}</Problem>
    </div>
  );
}
