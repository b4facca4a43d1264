import { api, body, send, stationNow } from "../api/client";
import { type EventQuery, fetchEvents, moment } from "../api/events";
import type { Recorded, Schemas } from "../api/types";
import type { Bot } from "../studio/bot";
import type { Feed } from "../studio/feed";
import type { Range } from "./scale";

export type Overview = Schemas["Overview"];
export type Diagnosis = Schemas["Diagnosis"];

/** Where the timeline's data comes from: this station's journal, or a bundle. */
export interface Source {
  /** The bot's name. */
  readonly name: string;
  /** A bundle has none, so nothing in it can be acted on or be taken for this station's. */
  readonly bot?: Bot;
  readonly feed: Pick<Feed, "events" | "connections">;
  /** The time after which nothing is known. */
  now(): number;
  events(query: Omit<EventQuery, "bot">): Promise<Recorded[]>;
  overview(range: Range, buckets: number): Promise<Overview>;
  experience(range: Range): Promise<Schemas["Experience"]>;
  /** The stages of the turns in a range, and the gates of its verdicts. */
  fetchDiagnosis(range: Range): Promise<Diagnosis>;
  /** An utterance's WAV. */
  clip(startedAt: number): Promise<Blob>;
}

export function liveSource(bot: Bot): Source {
  const { name, feed } = bot;
  const during = ({ from, to }: Range) => ({ bot: name, from: moment(from), to: moment(to) });
  return {
    name,
    bot,
    feed,
    now: stationNow,
    events: (query) => fetchEvents({ ...query, bot: name }),
    overview: (range, buckets) => {
      const query = { ...during(range), buckets };
      return body(api.GET("/api/observability/overview", { params: { query } }));
    },
    experience: (range) =>
      body(api.GET("/api/observability/experience", { params: { query: during(range) } })),
    fetchDiagnosis: (range) =>
      body(api.GET("/api/observability/diagnosis", { params: { query: during(range) } })),
    clip: async (startedAt) =>
      (await send(new Request(`/api/perception/utterance-audio/${name}/${startedAt}`))).blob(),
  };
}
