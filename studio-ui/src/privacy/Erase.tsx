import { signal } from "@preact/signals";
import { Eraser } from "lucide-preact";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { api, body, stationNow } from "../api/client";
import type { Schemas } from "../api/types";
import type { Bot } from "../studio/bot";
import { chooseBot, FIRST_BOT } from "../studio/route";
import { refreshBots } from "../studio/station";
import type { Range } from "../timeline/scale";
import { Banner } from "../ui/Banner";
import { dayAndClock } from "../ui/format";
import { submitting, useAction } from "../ui/hooks";
import { Problem } from "../ui/parts";
import { type Fields, RangeFields, toFields, toRange } from "../ui/RangeFields";
import { ErasurePreview } from "./ErasurePreview";
import { erasedWords } from "./erased";

/** The last erasure. It outlasts the view that asked for it, which may have gone with its bot. */
const receipt = signal<{ what: string; erased: Schemas["Erased"] } | undefined>(undefined);

export function ErasedBanner(): VNode | null {
  if (!receipt.value) return null;
  const dismiss = async (): Promise<void> => {
    receipt.value = undefined;
  };
  return (
    <Banner
      icon={Eraser}
      tone="good"
      title={`Erased ${receipt.value.what}:`}
      text={erasedWords(receipt.value.erased)}
      button="Dismiss"
      act={dismiss}
    />
  );
}

/**
 * Each field follows `range` until it is edited. A range with no `to` ends at the present. What
 * would go is shown before anything is asked.
 */
export function EraseRange(props: {
  bot: string;
  range: { from: number; to?: number };
  onErased?: () => void;
}): VNode {
  const { bot } = props;
  const [edited, setEdited] = useState<Partial<Fields>>({});
  // A field that changed while it had the focus could not be typed in.
  const [frozen, setFrozen] = useState<Fields>();
  const [preview, setPreview] = useState<Schemas["Erased"]>();
  const action = useAction();
  const getDefaults = (): Fields => toFields({ to: stationNow(), ...props.range });
  const fields = { ...(frozen ?? getDefaults()), ...edited };
  const editFields = (changed: Fields): void => {
    const name = changed.From === fields.From ? "To" : "From";
    setEdited({ ...edited, [name]: changed[name] });
    setPreview(undefined);
  };
  const request = (range: Range, preview: boolean): Promise<Schemas["Erased"]> =>
    body(api.POST("/api/perception/erase", { params: { query: { bot, preview } }, body: range }));
  const loadPreview = async (): Promise<[Range, Schemas["Erased"]]> => {
    const range = toRange({ ...getDefaults(), ...edited });
    if (!range) throw new Error("the end has to come after the start");
    const erased = await request(range, true);
    setPreview(erased);
    return [range, erased];
  };
  const erase = async (): Promise<void> => {
    const [range, erased] = await loadPreview();
    await waitForPaint();
    const what = `${bot} from ${dayAndClock(range.from)} to ${dayAndClock(range.to)}`;
    if (!confirm(`Erase ${what}? This removes ${erasedWords(erased)}. It cannot be undone.`))
      return;
    receipt.value = { what, erased: await request(range, false) };
    setPreview(undefined);
    setEdited({});
    setFrozen(undefined);
    props.onErased?.();
  };
  const disabled = !toRange(fields) || action.busy;
  return (
    <form class="stack" onSubmit={submitting(() => action.run(erase))}>
      <p class="hint">
        It goes from the timeline, clips, ring, summary, memories, history and takes. A later reply
        loses any sentence that repeats it.
      </p>
      <div onFocusIn={() => setFrozen(fields)} onFocusOut={() => setFrozen(undefined)}>
        <RangeFields fields={fields} onChange={editFields} />
      </div>
      {preview && <ErasurePreview erased={preview} />}
      <div class="row">
        <button type="button" disabled={disabled} onClick={() => action.run(loadPreview)}>
          Preview
        </button>
        <button type="submit" class="danger grow" disabled={disabled}>
          Erase this range
        </button>
      </div>
      <Problem>{action.error}</Problem>
    </form>
  );
}

/** `confirm` blocks rendering, so the preview must be on the screen before it. */
function waitForPaint(): Promise<void> {
  return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
}

export function EraseBot({ bot }: { bot: Bot }): VNode {
  const { name } = bot;
  const [typed, setTyped] = useState("");
  const action = useAction();
  const erase = async (): Promise<void> => {
    const erased = await body(api.DELETE("/api/bots/{bot}", { params: { path: { bot: name } } }));
    receipt.value = { what: `all of ${name}`, erased };
    setTyped("");
    if (name === FIRST_BOT) bot.feed.reconnect();
    else chooseBot(FIRST_BOT);
    await refreshBots();
  };
  return (
    <form class="stack" onSubmit={submitting(() => action.run(erase))}>
      <p class="hint">
        Its whole past, its memories, takes and own settings go for good. A mute stays.{" "}
        {name === FIRST_BOT ? "It then starts afresh." : "A device that connects creates it again."}
      </p>
      <input
        aria-label="The bot's name, to confirm"
        placeholder={`Type ${name} to confirm`}
        autocomplete="off"
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      <button
        type="submit"
        class="danger"
        disabled={typed.trim().toLowerCase() !== name || action.busy}
      >
        Erase the bot
      </button>
      <Problem>{action.error}</Problem>
    </form>
  );
}
