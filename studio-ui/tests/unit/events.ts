import type { EventOf, Lane, Recorded } from "../../src/api/types";

let seq = 0;

/** An event with only the fields that a test is about. */
export function event<K extends Recorded["kind"]>(
  at: number,
  lane: Lane,
  kind: K,
  fields: Partial<EventOf<K>> = {},
): Recorded {
  seq += 1;
  return { seq, at, bot: "orbit", lane, type: kind, kind, ...fields } as Recorded;
}

export const timings = { commitMs: 400, totalMs: 3000 };
