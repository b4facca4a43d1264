import type { EventQuery } from "../api/events";
import type { Recorded } from "../api/types";
import { eventLabel } from "../ui/labels";

type Filter = Pick<EventQuery, "q" | "type">;

/** A search is for words, unless it is `type:` and labels as the events route takes them. */
export function filterOf(search: string): Filter {
  const type = /^\s*type:\s*(\S+)\s*$/.exec(search)?.[1];
  return type ? { type } : { q: search.trim() };
}

/** The fields of an event that are not words on the timeline. */
const UNSEARCHED_FIELDS = new Set([
  "kind",
  "bot",
  "lane",
  "via",
  "utteranceId",
  "turnId",
  "sessionId",
]);
/** These scripts have no spaces, so a word may begin anywhere. */
const UNSPACED_SCRIPT =
  /^[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

/** The lanes test every visible event in every frame. */
const wordCache = new WeakMap<Recorded, string>();

/** Tests events as the station's index would. */
export function matcher({ q = "", type }: Filter): (event: Recorded) => boolean {
  const labels = type
    ?.replace(/[^\w,*]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll(",", "|");
  const types = labels && new RegExp(`^(${labels})$`);
  const patterns = splitWords(q).map(
    (word) => new RegExp(UNSPACED_SCRIPT.test(word) ? word : `(^|[ \\P{ASCII}])${word}`, "u"),
  );
  const hasWords = (event: Recorded): boolean => {
    if (patterns.length === 0) return (event.text ?? "").includes(q.trim());
    const text =
      wordCache.get(event) ?? splitWords(`${eventLabel(event)} ${collectText(event)}`).join(" ");
    wordCache.set(event, text);
    return patterns.every((pattern) => pattern.test(text));
  };
  return (event) => (!types || types.test(event.type)) && hasWords(event);
}

/** In lower case, without diacritics. */
function splitWords(text: string): string[] {
  const folded = text
    .toLowerCase()
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "");
  return folded.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
}

function collectText(value: unknown): string {
  if (typeof value === "string") return value;
  if (typeof value !== "object" || value === null) return "";
  const fields = Object.entries(value).filter(([name]) => !UNSEARCHED_FIELDS.has(name));
  const isShownWhole = (name: string): boolean => name === "arguments" || name === "targets";
  return fields
    .map(([name, field]) => (isShownWhole(name) ? JSON.stringify(field) : collectText(field)))
    .join(" ");
}
