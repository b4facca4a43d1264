import type { Mode, Quote, Recorded, Report, Schemas, Verdict } from "../api/types";
import type { Tone } from "./theme";

export const MODE_TONES: Record<Mode, Tone> = {
  idle: "muted",
  listening: "heard",
  thinking: "model",
  speaking: "voice",
  followup: "heard",
};

export const ENDING_TONES: Record<Report["state"], Tone> = {
  done: "good",
  interrupted: "warn",
  failed: "bad",
  silent: "muted",
};

export const OUTPUT_TONES: Record<Schemas["Output"], Tone> = {
  device: "good",
  virtual: "muted",
  offline: "bad",
};

export const QUOTE_TONES: Record<Quote["kind"], Tone> = {
  speech: "heard",
  sound: "warn",
  frame: "face",
  motion: "tool",
  summary: "voice",
  memory: "model",
};

export function isDropped(verdict: Verdict): boolean {
  return verdict.startsWith("skip:");
}

export function isReplay(event: Recorded): boolean {
  return event.kind === "turnOpen" && event.cause === "replay";
}

export function verdictLabel(verdict: Verdict): string {
  return verdict.replace("skip:", "dropped · ");
}

export function verdictTone(verdict: Verdict): Tone {
  if (isDropped(verdict)) return "warn";
  return verdict.startsWith("stop:") ? "bad" : verdict === "queue:busy" ? "heard" : "good";
}

/** An event's name, as the Studio words it. */
export function eventLabel(event: Recorded): string {
  if (event.kind === "picture") return `📷 ${event.type}`;
  return event.kind === "verdict" ? verdictLabel(event.verdict) : event.type;
}

/** The most telling words of an event, if it has any. */
export function eventSummary(event: Recorded): string {
  if (event.text) return event.text;
  if (event.kind === "turnEnd") return event.reply || event.why;
  if (event.kind === "memory") {
    const words = event.quotes.map(({ text, kind }) => text || kind).join(" · ");
    if (event.offered == null) return words;
    return `kept ${event.quotes.length} of ${event.offered} offered${words && `: ${words}`}`;
  }
  if (event.kind === "erased") return "some of the past was erased";
  if (event.kind === "unreadable") return `this stored event cannot be read: ${event.error}`;
  if (event.kind === "configChange") return event.keys.join(", ");
  if (event.kind === "bodyMove")
    return Object.entries(event.targets)
      .map(([part, degrees]) => `${part} ${degrees}°`)
      .join(", ");
  const fields: Record<string, unknown> = event;
  const telling = [
    "message",
    "expression",
    "name",
    "peer",
    "reason",
    "why",
    "guard",
    "cause",
    "output",
  ];
  return telling.map((name) => fields[name]).find((value) => typeof value === "string") ?? "";
}

/** A reply, split where its playback stopped. */
export function heardAndUnheard({
  reply,
  heard,
}: Pick<Report, "reply" | "heard">): [string, string] {
  const heardWords = heard.match(/\S+/g)?.length ?? 0;
  const last = [...reply.matchAll(/\S+/g)][heardWords - 1];
  const wordEnd = last ? last.index + last[0].length : heardWords && reply.length;
  const cut = reply.startsWith(heard) ? heard.length : wordEnd;
  return [reply.slice(0, cut), reply.slice(cut)];
}
