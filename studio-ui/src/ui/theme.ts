import { computed, effect, signal } from "@preact/signals";

/** The named colours of `tokens.css` that carry meaning. */
const TONES = ["muted", "heard", "good", "warn", "bad", "model", "tool", "voice", "face"] as const;
export type Tone = (typeof TONES)[number];

const COLOURS = [...TONES, "text", "line", "surface", "sunken", "accent"] as const;
export type Palette = Record<(typeof COLOURS)[number], string>;

const system = matchMedia("(prefers-color-scheme: dark)");
const systemDark = signal(system.matches);
system.onchange = () => {
  systemDark.value = system.matches;
};
const chosen = signal(localStorage.getItem("theme"));

export const theme = computed(() => chosen.value ?? (systemDark.value ? "dark" : "light"));

effect(() => {
  document.documentElement.style.colorScheme = theme.value;
});

/** Switching back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const dark = theme.value !== "dark";
  chosen.value = dark === systemDark.value ? null : dark ? "dark" : "light";
  if (chosen.value) localStorage.setItem("theme", chosen.value);
  else localStorage.removeItem("theme");
}

/** The theme's colours as a canvas takes them. */
export const palette = computed((): Palette => {
  const probe = document.body.appendChild(document.createElement("span"));
  probe.style.colorScheme = theme.value;
  const resolved = COLOURS.map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  });
  probe.remove();
  return Object.fromEntries(resolved);
});
