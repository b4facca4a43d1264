import type { Schemas } from "../../api/types";
import { SECOND } from "../../ui/format";

type Phrase = Schemas["Phrase"];

/** A phrase as its fields hold it, by their labels. Times are in seconds. */
export type Draft = Record<"Start" | "End" | "Words", string>;

/** Where a correction starts from: the last one, or else the words that were heard. */
export function draftsOf(take: Pick<Schemas["Take"], "truth" | "heard" | "durationMs">): Draft[] {
  const seconds = (ms: number): string => `${Math.min(ms, take.durationMs) / SECOND}`;
  return (take.truth ?? take.heard.filter(({ text }) => text)).map(({ text, startMs, endMs }) => ({
    Start: seconds(startMs),
    End: seconds(endMs),
    Words: text,
  }));
}

/** An empty phrase over the rest of the take. */
export function nextDraft(drafts: Draft[], durationMs: number): Draft {
  return { Start: drafts.at(-1)?.End ?? "0", End: `${durationMs / SECOND}`, Words: "" };
}

export function phrasesOf(drafts: Draft[]): Phrase[] {
  const ms = (seconds: string): number => Math.round(Number(seconds) * SECOND);
  return drafts.map(({ Start, End, Words }) => ({
    text: Words.trim(),
    startMs: ms(Start),
    endMs: ms(End),
  }));
}
