import { type EventOf, ofKind, type Recorded, type Schemas } from "../api/types";

/** The verdicts given during a capture, newest first. */
export function judgedDuring(
  { startedAt, endedAt }: Pick<Schemas["CaptureState"], "startedAt" | "endedAt">,
  events: Recorded[],
): EventOf<"verdict">[] {
  // Speech that is going on when the capture stops is judged a little later, and is still its own.
  const within = ({ at, verdict }: EventOf<"verdict">): boolean =>
    at >= (startedAt ?? Infinity) && (at <= (endedAt ?? Infinity) || verdict === "skip:recording");
  return ofKind(events, "verdict").filter(within).toReversed();
}
