import { dayAndClock, MINUTE } from "../ui/format";

const RFC_3339 = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[-+ ]\d\d:?\d\d)?$/i;
/** A link may come from a machine whose clock is ahead by this much. */
const MAX_CLOCK_SKEW_MS = MINUTE;

/** The numbers in a link to the timeline. One that is absent is NaN. */
export interface Link {
  from: number;
  to: number;
  at: number;
  seq: number;
}

/** Throws an error that names the parameter, if the link cannot be followed at the time `now`. */
export function parseLink(params: URLSearchParams, now: number): Link {
  const [from, to, at] = [
    parseTime(params, "from"),
    parseTime(params, "to"),
    parseTime(params, "at"),
  ];
  const seq = Number(params.get("event") ?? NaN);
  if (params.has("event") && !(Number.isInteger(seq) && seq > 0)) {
    throw new Error(`the link's event=${params.get("event")} is not an event's number`);
  }
  if ((params.has("from") || params.has("to") || params.has("turn")) && !(from < to)) {
    throw new Error("the link needs both from and to, and from must be before to");
  }
  if (at > now + MAX_CLOCK_SKEW_MS) {
    throw new Error(`the link's moment, ${dayAndClock(at)}, is in the future`);
  }
  return { from, to, at, seq };
}

function parseTime(params: URLSearchParams, name: string): number {
  const text = params.get(name)?.trim();
  if (text === undefined) return NaN;
  // In a query, an unescaped "+" before the offset is decoded as a space.
  const [, date, clock, offset = ""] = RFC_3339.exec(text) ?? [];
  const written = date ? `${date}T${clock}${offset.replace(" ", "+")}`.toUpperCase() : text;
  const isDate = date !== undefined || /^\d{4}-\d\d-\d\d$/.test(text);
  const time = isDate ? Date.parse(written) : Number(text || NaN);
  if (time >= 0 && Number.isFinite(time)) return time;
  throw new Error(
    `the link's ${name}=${text} is not a time: use epoch milliseconds, or RFC 3339 such as 2027-01-08T12:45:15+02:00`,
  );
}
