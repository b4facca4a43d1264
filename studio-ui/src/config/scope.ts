import { useState } from "preact/hooks";
import type { Entry } from "../api/types";

/**
 * Whether changes are overrides for `bot`, and not for all bots. The user's choice is stored for
 * each bot. Until there is one, a bot that has overrides opens on them.
 */
export function useOwnScope(
  bot: string,
  entries: Entry[],
  linkedEntry?: Entry,
): [own: boolean, setOwn: (own: boolean) => void] {
  const storageKey = `config-own-scope:${bot}`;
  const [own, setOwn] = useState(() => {
    // A link opens the scope in which its setting's effective value can be edited.
    if (linkedEntry?.source === "bot") return true;
    if (linkedEntry && linkedEntry.scope !== "bot") return false;
    const stored = localStorage.getItem(storageKey);
    return stored ? stored === "true" : entries.some(({ source }) => source === "bot");
  });
  const chooseScope = (chosen: boolean): void => {
    localStorage.setItem(storageKey, String(chosen));
    setOwn(chosen);
  };
  return [own, chooseScope];
}
