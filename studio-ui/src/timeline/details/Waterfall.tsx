import type { VNode } from "preact";
import type { Schemas } from "../../api/types";
import { duration } from "../../ui/format";
import type { Tone } from "../../ui/theme";

const STAGE_TONES: Record<Schemas["LatencyStage"], Tone> = {
  verdict: "heard",
  queue: "warn",
  model: "model",
  tool: "tool",
  voice: "voice",
  hold: "warn",
  first_audio: "good",
};

/** Draws the stages that the station computed for a turn. */
export function Waterfall({ latency }: { latency: Schemas["TurnLatency"] }): VNode {
  const { totals, waitMs, hasAudio } = latency;
  const spans = latency.spans.filter(({ fromMs, toMs }) => toMs > fromMs);
  const fullMs = Math.max(1, ...spans.map(({ toMs }) => toMs));
  const formatShare = (ms: number): string => `${(100 * ms) / fullMs}%`;
  const [slowest] = totals;
  return (
    <figure class="waterfall" aria-label="Latency">
      {spans.map(({ stage, label, fromMs, toMs }, index) => (
        <div key={index} data-tone={STAGE_TONES[stage]} title={`From ${fromMs} to ${toMs} ms`}>
          <span>{label}</span>
          <span class="track">
            <i
              style={{
                marginLeft: `min(${formatShare(fromMs)}, 100% - 2px)`,
                width: formatShare(toMs - fromMs),
              }}
            />
          </span>
          <span class="number">{duration(toMs - fromMs)}</span>
        </div>
      ))}
      {hasAudio && (
        <div class="total">
          <span>Time to first sound</span>
          <span class="number">{duration(waitMs)}</span>
        </div>
      )}
      {slowest && (
        <div class="total">
          <span>Slowest: {slowest.label}</span>
          <span class="number">{duration(slowest.durationMs)}</span>
        </div>
      )}
    </figure>
  );
}
