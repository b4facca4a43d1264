import { Download, Pause, Play } from "lucide-preact";
import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { RATE } from "../../audio/pcm";
import { sentence } from "../../ui/format";
import { useLoad, useObjectUrl } from "../../ui/hooks";
import { IconButton } from "../../ui/parts";
import type { Source } from "../source";

const BARS = 90;

/** The peak of each bar, where the loudest is 1. */
function peaksOf(samples: Float32Array): number[] {
  const size = Math.ceil(samples.length / BARS);
  const peaks = Array.from({ length: BARS }, (_, bar) =>
    samples
      .subarray(bar * size, (bar + 1) * size)
      .reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0),
  );
  const loudest = Math.max(...peaks, Number.EPSILON);
  return peaks.map((peak) => peak / loudest);
}

/** What the microphone heard, as a waveform that plays. */
export function Clip({ source, startedAt }: { source: Source; startedAt: number }): VNode {
  const audio = useRef<HTMLAudioElement>(null);
  const [played, setPlayed] = useState<number>();
  const clip = useLoad(async () => {
    const wav = await source.clip(startedAt);
    const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(
      await wav.arrayBuffer(),
    );
    return { wav, peaks: peaksOf(sound.getChannelData(0)) };
  }, [startedAt]);
  const url = useObjectUrl(clip.data?.wav);

  if (clip.error) return <p class="hint">{sentence(clip.error)}</p>;
  const playing = played !== undefined;
  return (
    <div class="clip row">
      {/* biome-ignore lint/a11y/useMediaCaption: the transcript is directly above it */}
      <audio
        ref={audio}
        src={url}
        onPlay={() => setPlayed(0)}
        onPause={() => setPlayed(undefined)}
        onTimeUpdate={({ currentTarget: { paused, currentTime, duration } }) =>
          paused || setPlayed(currentTime / duration)
        }
      />
      <IconButton
        icon={playing ? Pause : Play}
        label={playing ? "Pause the clip" : "Play the clip"}
        disabled={!url}
        onClick={() => (playing ? audio.current?.pause() : audio.current?.play())}
      />
      <svg
        class="grow"
        viewBox={`0 -1 ${BARS} 2`}
        preserveAspectRatio="none"
        role="img"
        aria-label="Waveform"
      >
        {clip.data?.peaks.map((peak, bar) => (
          <rect
            key={bar}
            x={bar}
            y={-peak - 0.03}
            width={0.65}
            height={2 * peak + 0.06}
            opacity={bar / BARS <= (played ?? 1) ? 1 : 0.3}
          />
        ))}
      </svg>
      <a
        href={url}
        download={`${source.name}-${startedAt}.wav`}
        title="Download the clip"
        aria-label="Download the clip"
      >
        <Download size={15} />
      </a>
    </div>
  );
}
