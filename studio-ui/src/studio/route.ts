import { computed, signal } from "@preact/signals";

// An address is `/?bot=NAME#view?name=value`.

const address = signal(new URL(location.href));
const follow = (): void => {
  address.value = new URL(location.href);
};
addEventListener("popstate", follow);
addEventListener("hashchange", follow);

/** The bot that every station has. */
export const FIRST_BOT = "orbit";

export const botName = computed(
  () => address.value.searchParams.get("bot")?.toLowerCase() || FIRST_BOT,
);
export const viewName = computed(() => address.value.hash.slice(1).split("?")[0] || "home");
/** A new object for every link followed, even one to the same place. */
export const viewParams = computed(() => new URLSearchParams(address.value.hash.split("?")[1]));

export function chooseBot(name: string): void {
  history.pushState(null, "", `?${new URLSearchParams({ bot: name })}#${viewName.value}`);
  follow();
}
