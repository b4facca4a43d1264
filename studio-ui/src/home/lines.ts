import type { EventOf, Recorded } from "../api/types";

/** One bubble of the transcript. `event` is where it leads on the timeline. */
export type Line =
  | { who: "person"; event: EventOf<"verdict"> }
  | { who: "bot"; event: Recorded; said: string[]; end?: EventOf<"turnEnd"> }
  | { who: "station"; event: Recorded; text: string };

/** The conversation in the order that it happened, with each line in its latest state. */
export function transcriptLines(events: Recorded[]): Line[] {
  const lines = new Map<unknown, Line>();
  for (const event of events) {
    const known = lines.get(event.turnId);
    const turn = known?.who === "bot" ? known : { who: "bot" as const, event, said: [] };
    switch (event.kind) {
      case "verdict":
        lines.set(event.utteranceId ?? event.seq, { who: "person", event });
        // A merge asks again, so the answer belongs after the words that were added.
        if (event.verdict === "merge:supersede" && lines.delete(event.turnId)) {
          lines.set(event.turnId, { ...turn, said: [] });
        }
        break;
      case "turnOpen":
        lines.set(event.turnId, turn);
        break;
      case "piece":
        lines.set(event.turnId, { ...turn, said: [...turn.said, event.text ?? ""] });
        break;
      case "turnEnd":
        lines.set(event.turnId, { ...turn, end: event });
        break;
      case "sessionEnd":
        lines.set(event.seq, { who: "station", event, text: `Session ended: ${event.reason}` });
        break;
      case "erased":
        lines.set(event.seq, { who: "station", event, text: "Some of the past was erased" });
        break;
      case "fallback":
        // The summarizer's fallback is no part of a turn.
        if (event.source === "memory") break;
        // Every request to a failed engine has such an event, so only the latest is shown.
        lines.delete(event.source);
        lines.set(event.source, {
          who: "station",
          event,
          text: `A fallback answered: ${event.why}`,
        });
        break;
      case "micMuted": {
        const text = `${event.on ? "Muted" : "Unmuted"} on the face page`;
        lines.set(event.seq, { who: "station", event, text });
        break;
      }
      case "micSilent":
        lines.set(event.seq, { who: "station", event, text: "The microphone gives no signal" });
        break;
    }
  }
  return [...lines.values()];
}
