import type { Store } from "./store";

export const SEARCH_ID = "timeline-search";

interface Shortcut {
  keys: string[];
  does: string;
  run: (store: Store) => void;
}

export const SHORTCUTS: Shortcut[] = [
  { keys: ["w", "+", "="], does: "Zoom in", run: ({ viewport }) => viewport.zoom(1 / 1.4) },
  { keys: ["s", "-"], does: "Zoom out", run: ({ viewport }) => viewport.zoom(1.4) },
  { keys: ["a", "ArrowLeft"], does: "Earlier", run: ({ viewport }) => viewport.pan(-0.1) },
  { keys: ["d", "ArrowRight"], does: "Later", run: ({ viewport }) => viewport.pan(0.1) },
  { keys: ["n", "]"], does: "Select the next mark", run: (store) => store.step(1) },
  { keys: ["p", "["], does: "Select the previous mark", run: (store) => store.step(-1) },
  { keys: ["f"], does: "Fit the selection, or everything", run: (store) => store.fit() },
  {
    keys: ["l"],
    does: "Follow live, or pause",
    run: ({ source, viewport }) => source.bot && viewport.toggleLive(),
  },
  { keys: ["/"], does: "Search", run: () => document.getElementById(SEARCH_ID)?.focus() },
  {
    keys: ["Escape"],
    does: "Clear the selection",
    run: (store) => store.clearSelection(),
  },
];

export function onKey(store: Store, event: KeyboardEvent): void {
  const typing =
    event.target instanceof Element && event.target.matches("input, select, audio, [popover] *");
  // Escape closes an open popover, wherever the focus is, and must do nothing else.
  const closesPopover = event.key === "Escape" && document.querySelector(":popover-open");
  if (typing || closesPopover || event.ctrlKey || event.metaKey || event.altKey) return;
  const shortcut = SHORTCUTS.find(({ keys }) => keys.includes(event.key));
  if (shortcut) event.preventDefault();
  shortcut?.run(store);
}
