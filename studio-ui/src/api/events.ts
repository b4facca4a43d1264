import { api, body } from "./client";
import type { paths } from "./schema";
import type { Recorded } from "./types";

type Query = NonNullable<paths["/api/observability/events"]["get"]["parameters"]["query"]>;
export type EventQuery = Omit<Query, "from" | "to"> & { from?: number; to?: number };

/** The most events that the station sends in one answer. */
export const MAX_PAGE = 10_000;

/** A time as a query takes it. A negative one would be read as a time ago. */
export function moment(time: number | undefined): string | undefined {
  return time === undefined || time === Infinity ? undefined : `${Math.max(0, Math.round(time))}`;
}

export async function fetchEvents({ from, to, ...rest }: EventQuery): Promise<Recorded[]> {
  const query = { ...rest, from: moment(from), to: moment(to) };
  return (await body(api.GET("/api/observability/events", { params: { query } }))).events;
}

/** `known`, then those of `more` that came after it. Both are oldest first. */
export function extended(known: Recorded[], more: Recorded[]): Recorded[] {
  const last = known.at(-1)?.seq ?? 0;
  const fresh = more.filter((event) => event.seq > last);
  return fresh.length > 0 ? known.concat(fresh) : known;
}
