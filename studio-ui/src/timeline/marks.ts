import type { Lane, Recorded } from "../api/types";
import { duration } from "../ui/format";
import {
  ENDING_TONES,
  eventLabel,
  eventSummary,
  isDropped,
  isReplay,
  MODE_TONES,
  verdictTone,
} from "../ui/labels";
import type { Tone } from "../ui/theme";
import { laneTone } from "./lanes";

/** One thing drawn on the timeline: a moment, or a span that several events describe. */
export interface Mark {
  lane: Lane;
  row: number;
  start: number;
  /** `start` for a moment, and `Infinity` for something that is still going on. */
  end: number;
  label: string;
  tone: Tone;
  /** It came to nothing: dropped, discarded or never played. */
  hollow: boolean;
  /** The first one is what a click selects. */
  events: [Recorded, ...Recorded[]];
}

/** An injected utterance can have no length, and a turn can end as it starts. */
const LEAST_SPAN_MS = 1;

/** Pairs each event that opens something with the one that closes it. */
export function toMarks(events: Recorded[]): Mark[] {
  const marks = new Marks();
  for (const event of events) {
    if (!marks.read(event)) marks.moment(event);
  }
  return marks.all.filter(({ start, end }) => start <= end);
}

class Marks {
  readonly all: Mark[] = [];
  /** The latest mark of each sort. An utterance's is also kept under its id. */
  private readonly latest = new Map<string, Mark>();
  private readonly pieces = new Map<unknown, Mark[]>();
  /** Speech that was cut, until later speech takes its place in the row. */
  private readonly unplayed: Mark[] = [];

  moment(event: Recorded, row = lastRow(event.lane)): Mark {
    const named = event.kind === "verdict" ? "" : eventSummary(event);
    const mark: Mark = {
      lane: event.lane,
      row,
      start: event.at,
      end: event.at,
      label: `${eventLabel(event)} ${named}`.trim(),
      tone: momentTone(event),
      hollow: false,
      events: [event],
    };
    this.all.push(mark);
    return mark;
  }

  /** Returns false for an event that stands alone as a moment. */
  read(event: Recorded): boolean {
    const { at, utteranceId, turnId } = event;
    const text = event.text ?? "";
    switch (event.kind) {
      case "onset":
        if (!utteranceId || this.latest.has(`heard ${utteranceId}`)) return Boolean(utteranceId);
        this.latest.set(
          `heard ${utteranceId}`,
          this.open("sound", event, { start: event.startedAt, label: "sound", hollow: true }),
        );
        return true;
      case "transcript": {
        const end = Math.max(event.endedAt, event.startedAt + LEAST_SPAN_MS);
        const heard = { start: event.startedAt, end, label: text || "no words", hollow: false };
        const own = this.latest.get(`heard ${utteranceId}`);
        own?.events.unshift(event);
        this.latest.set(`heard ${utteranceId}`, Object.assign(own ?? this.moment(event), heard));
        return true;
      }
      case "verdict": {
        const heard = this.latest.get(`heard ${utteranceId}`);
        if (heard && isDropped(event.verdict)) Object.assign(heard, { hollow: true, tone: "warn" });
        return false;
      }
      case "mode": {
        const { mode } = event;
        const look = { label: mode, tone: MODE_TONES[mode], hollow: mode === "idle" };
        this.open("mode", event, look);
        return true;
      }
      case "turnOpen":
        // No turn opens in a capture, so one that a restart left with no stop is over by now.
        this.cut("capture", at);
        this.open("turn", event, { label: isReplay(event) ? "▶ replay" : text || event.cause });
        return true;
      case "capture": {
        const look = { row: 1, label: "capture", tone: "bad" as const };
        return Boolean(event.on ? this.open("capture", event, look) : this.close("capture", event));
      }
      case "turnEnd": {
        const { state, timings } = event;
        const turn = this.close("turn", event);
        this.close("request", event, { hollow: true });
        this.close("tool", event, { hollow: true });
        if (!turn) return false;
        if (state !== "done") turn.tone = ENDING_TONES[state];
        const latency =
          timings.firstAudioMs == null ? "" : ` · spoke after ${duration(timings.firstAudioMs)}`;
        const outcome = `${state === "done" ? "turn" : state}${latency}`;
        const parts = isReplay(turn.events[0]) ? [turn.label, outcome] : [outcome, turn.label];
        turn.label = parts.join(" · ");
        return true;
      }
      case "draftStart":
        return true;
      case "draftDiscard":
        return Boolean(
          this.close("request", event, { hollow: true, label: "draft discarded" }, true),
        );
      case "request":
        this.open("request", event, { row: 1, label: event.attempt > 1 ? "retry" : "request" });
        return true;
      case "firstToken": {
        const request = this.latest.get("request");
        if (!request || request.events[0].turnId !== turnId) return false;
        request.label = `${duration(at - request.start)} to first token`;
        request.events.push(event);
        return true;
      }
      case "answered":
        return Boolean(this.close("request", event));
      case "toolCall":
        this.open("tool", event, { label: event.name });
        return true;
      case "toolResult":
        return Boolean(this.close("tool", event, { label: `${event.name} → ${text}` }));
      case "playbackStart":
        return true;
      case "piece": {
        // After a pause, the reply is scheduled again from the clause that was cut.
        this.cutPieces(turnId, event.startedAt);
        for (const mark of this.unplayed.splice(0)) mark.end = Math.min(mark.end, event.startedAt);
        const span = { start: event.startedAt, end: event.endedAt, label: text };
        const piece = Object.assign(this.moment(event, 0), span);
        this.pieces.set(turnId, [...(this.pieces.get(turnId) ?? []), piece]);
        return true;
      }
      case "bargeSilence":
        this.cutPieces(turnId ?? this.latest.get("turn")?.events[0].turnId, at);
        return false;
      case "playbackEnd":
        this.cutPieces(turnId, at);
        return true;
      case "face":
        this.open("face", event, {
          label: event.expression,
          hollow: event.expression === "neutral",
        });
        return true;
      case "faceShown": {
        // It is worth a mark of its own only when the face shows something else than was intended.
        const intended = this.latest.get("face");
        return event.expression === (intended?.label ?? "neutral");
      }
      case "bodyMove": {
        const end = at + Math.max(event.durationMs, LEAST_SPAN_MS);
        this.open("move", event, { end, label: eventSummary(event) });
        return true;
      }
      case "bodyStop":
      case "bodyEstop":
      case "bodyFault":
        this.cut("move", at);
        return false;
      default:
        return false;
    }
  }

  /** Only one mark of a sort goes on at a time, so this ends the one before. */
  private open(sort: string, event: Recorded, look: Partial<Mark>): Mark {
    this.cut(sort, event.at);
    const mark = Object.assign(this.moment(event, 0), { end: Infinity }, look);
    this.latest.set(sort, mark);
    return mark;
  }

  private cut(sort: string, at: number): void {
    const mark = this.latest.get(sort);
    if (mark) mark.end = Math.min(mark.end, at);
  }

  /** Ends the turn's mark of that sort. With `again`, it is restyled even if it has ended. */
  private close(
    sort: string,
    event: Recorded,
    look?: Partial<Mark>,
    again = false,
  ): Mark | undefined {
    const mark = this.latest.get(sort);
    if (!mark || mark.events[0].turnId !== event.turnId) return undefined;
    if (mark.end !== Infinity && !again) return undefined;
    mark.end = Math.max(Math.min(mark.end, event.at), mark.start + LEAST_SPAN_MS);
    mark.events.push(event);
    return Object.assign(mark, look);
  }

  /** Marks whatever of a turn's speech was due after `at` as never played. */
  private cutPieces(turnId: unknown, at: number): void {
    const pieces = this.pieces.get(turnId) ?? [];
    for (const piece of pieces.filter(({ end, hollow }) => !hollow && end > at + CUT_SLACK_MS)) {
      const rest = piece.start >= at ? piece : { ...piece, start: at, label: "not played" };
      this.unplayed.push(Object.assign(rest, { hollow: true, tone: "muted" }));
      if (rest === piece) continue;
      this.all.push(rest);
      piece.end = at;
    }
  }
}

/** Pieces are scheduled to the millisecond, so neighbours can overlap by a rounding. */
const CUT_SLACK_MS = 5;

/** In a lane with two rows, spans take the first and moments the second. */
function lastRow(lane: Lane): number {
  return lane === "mode" || lane === "model" || lane === "voice" ? 1 : 0;
}

export function momentTone(event: Recorded): Tone {
  if (event.kind === "verdict") return verdictTone(event.verdict);
  if (
    /^error:|[:-](gap|lost|silent|fault|estop|blocked|refused|erased|unreadable)$/.test(event.type)
  )
    return "bad";
  return /^(barge|fallback):/.test(event.type) ? "warn" : laneTone(event.lane);
}
