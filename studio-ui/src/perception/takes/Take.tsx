import "./takes.css";
import type { RefObject, VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { api, body, send } from "../../api/client";
import type { Schemas } from "../../api/types";
import type { Bot } from "../../studio/bot";
import { dayAndClock, duration, SECOND } from "../../ui/format";
import { useLoad, useObjectUrl } from "../../ui/hooks";
import { Await, Card, Facts, Problem } from "../../ui/parts";
import { Quotes } from "../../ui/Quotes";
import { Trial } from "./Trial";
import { Truth } from "./Truth";

type NamedTake = Schemas["NamedTake"];

export function Take({ bot, name }: { bot: Bot; name: string }): VNode {
  const loaded = useLoad(
    () => body(api.GET("/api/perception/takes/load", { params: { query: { name } } })),
    [name, bot.feed.connections.value],
  );
  return (
    <main class="page take">
      <h1>
        <a href="#perception">Perception</a> / {name}
      </h1>
      <Await loaded={loaded} what="the take">
        {(take) => <Loaded take={take} onChange={loaded.reload} />}
      </Await>
    </main>
  );
}

function Loaded({ take, onChange }: { take: NamedTake; onChange: () => void }): VNode {
  const audio = useRef<HTMLAudioElement>(null);
  const [atMs, setAtMs] = useState(0);
  const seek = (ms: number): void => {
    setAtMs(ms);
    if (audio.current) audio.current.currentTime = ms / SECOND;
  };
  const play = (ms: number): void => {
    seek(ms);
    // Pausing before the sound starts rejects the promise, and is no fault.
    audio.current?.play().catch(() => {});
  };
  const settings = Object.entries(take.settings).map(([key, value]) => [key, `${value}`]);
  return (
    <>
      <div class="pair">
        <Card title="Recording">
          <Frames take={take} atMs={atMs} seek={seek} />
          <Sound name={take.name} audio={audio} onTime={setAtMs} />
          <Facts
            of={{
              From: `${take.captured ? "A capture" : "The recent past"} of ${take.bot}`,
              Began: dayAndClock(take.startedAt),
              Length: duration(take.durationMs),
              ...Object.fromEntries(settings),
            }}
          />
        </Card>
        <Card title="Snapshots">
          {take.snapshots.length === 0 && <p class="hint">The ring had none from that time.</p>}
          <Quotes quotes={take.snapshots} />
        </Card>
      </div>
      <Truth take={take} play={play} onChange={onChange} />
      <Trial take={take} play={play} />
    </>
  );
}

/** A browser seeks only in audio that it has whole, since the station serves no byte ranges. */
function Sound(props: {
  name: string;
  audio: RefObject<HTMLAudioElement | null>;
  onTime: (ms: number) => void;
}): VNode {
  const path = `/api/perception/takes/audio?name=${encodeURIComponent(props.name)}`;
  const wav = useLoad(async () => (await send(new Request(path))).blob(), [path]);
  const url = useObjectUrl(wav.data);
  return (
    <>
      {/* biome-ignore lint/a11y/useMediaCaption: the transcript is below it */}
      <audio
        ref={props.audio}
        src={url}
        controls
        onTimeUpdate={(event) => props.onTime(Math.round(event.currentTarget.currentTime * SECOND))}
      />
      <Problem>{wav.error}</Problem>
    </>
  );
}

/** The picture that goes with the audio's position. */
function Frames(props: {
  take: NamedTake;
  atMs: number;
  seek: (ms: number) => void;
}): VNode | null {
  const { name, frames } = props.take;
  if (frames.length === 0) return null;
  const index = Math.max(
    0,
    frames.findLastIndex((ms) => ms <= props.atMs),
  );
  return (
    <>
      <img
        class="picture"
        src={`/api/perception/takes/frame?${new URLSearchParams({ name, index: `${index}` })}`}
        alt="What the camera saw"
      />
      <label class="row hint number">
        Frame {index + 1} of {frames.length}
        <input
          class="grow"
          type="range"
          max={frames.length - 1}
          value={index}
          onInput={(event) => props.seek(frames[event.currentTarget.valueAsNumber] ?? 0)}
        />
      </label>
    </>
  );
}
