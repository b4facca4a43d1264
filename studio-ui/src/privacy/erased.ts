import type { Schemas } from "../api/types";
import { count } from "../ui/format";

/** What an erasure removed, in words. */
export function erasedWords(erased: Schemas["Erased"]): string {
  const { events, clips, snapshots, pictures, memories, replies, takes, trimmedTakes } = erased;
  const describeTakes = (names: string[]): string =>
    count(names.length, "take") + (names.length > 0 ? ` (${names.join(", ")})` : "");
  return [
    count(events, "event"),
    count(clips, "clip"),
    count(snapshots, "snapshot"),
    count(pictures, "picture"),
    count(memories, "memory", "memories"),
    describeTakes(takes),
    ...(trimmedTakes.length > 0 ? [`part of ${describeTakes(trimmedTakes)}`] : []),
    ...(replies > 0 ? [`part of ${count(replies, "reply", "replies")}`] : []),
  ].join(", ");
}
