import type { Entry } from "../api/types";

/** A setting belongs to the first group that its key matches. */
const GROUPS: [title: string, keys: RegExp][] = [
  ["Character", /^(WAKE_NAME|PERSONA)$/],
  ["Language model", /^(LLM_|FALLBACK_)/],
  ["Conversation", /^CONV_/],
  ["Interruptions", /^(BARGE_|brain)/],
  ["Speech recogniser", /^STT_(URL|MODEL|LANGUAGE|FALLBACK|API_KEY)$/],
  ["Hearing", /^STT_/],
  ["Voice", /^(TTS_|PLAYBACK_|VOLUME$|QUIET_)/],
  ["Face, body and devices", /^(BODY_|FACE_|XIAOZHI_)/],
  ["Perception and memory", /^PERCEPTION_(?!ENRICH_)/],
  ["Enricher", /^PERCEPTION_/],
  ["Health report", /^HEALTH_/],
  ["Storage", /^(RETAIN_|DATA_|MODELS_)/],
  ["Other", /^/],
];

/** The settings under their headings, leaving out the empty groups. */
export function grouped(entries: Entry[]): [string, Entry[]][] {
  const titleOf = (entry: Entry) => GROUPS.find(([, keys]) => keys.test(entry.key))?.[0];
  return GROUPS.map(([title]): [string, Entry[]] => [
    title,
    entries.filter((entry) => titleOf(entry) === title),
  ]).filter(([, members]) => members.length > 0);
}

export function matches(entry: Entry, search: string): boolean {
  const text = `${entry.key} ${entry.help}`.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}
