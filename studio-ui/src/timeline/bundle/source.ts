import { signal } from "@preact/signals";
import type { Schemas } from "../../api/types";
import { matcher } from "../search";
import type { Overview, Source } from "../source";

export type Opened = Schemas["OpenedIncident"];

/** Answers the timeline's questions from a bundle, as the station does from its journal. */
export function bundleSource(
  bundle: Pick<Opened, "bot" | "to" | "events" | "clips" | "experience" | "diagnosis">,
): Source {
  const { events } = bundle;
  return {
    name: bundle.bot,
    feed: { events: signal(events.slice(-1)), connections: signal(1) },
    now: () => bundle.to,
    async events({
      from = 0,
      to = Infinity,
      after = 0,
      before = Infinity,
      limit = Infinity,
      newest,
      ...filter
    }) {
      const found = events
        .filter(({ at, seq }) => at >= from && at <= to && seq > after && seq < before)
        .filter(matcher(filter));
      return newest ? found.slice(-limit) : found.slice(0, limit);
    },
    async overview({ from, to }, buckets) {
      const bucketMs = Math.max(1, Math.ceil((to - from) / buckets));
      const within = events.filter(({ at }) => at >= from && at < to);
      const lanes: Overview["lanes"] = {};
      for (const { lane, at } of within) {
        lanes[lane] ??= new Array<number>(buckets).fill(0);
        const bucket = Math.floor((at - from) / bucketMs);
        lanes[lane][bucket] = (lanes[lane][bucket] ?? 0) + 1;
      }
      return { from, to, bucketMs, total: within.length, first: events[0]?.at, lanes };
    },
    experience: async () => bundle.experience,
    fetchDiagnosis: async () => bundle.diagnosis,
    async clip(startedAt) {
      const wav = bundle.clips.find((clip) => clip.startedAt === startedAt)?.wav;
      if (!wav) throw new Error("the bundle has no clip of it");
      const bytes = Uint8Array.from(atob(wav), (byte) => byte.charCodeAt(0));
      return new Blob([bytes], { type: "audio/wav" });
    },
  };
}
