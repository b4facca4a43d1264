import { signal } from "@preact/signals";
import { ApiError, api, body, locked, messageOf } from "../api/client";
import type { BotInfo, Schemas } from "../api/types";

/** The station's bots, once they are known. */
export const bots = signal<BotInfo[] | undefined>(undefined);
/** The latest answer of `/healthz`. */
export const health = signal<Schemas["Health"] | undefined>(undefined);
/** Why the station is not answering, if it is not. */
export const outage = signal<{ starting: boolean; message: string } | undefined>(undefined);

export async function refreshBots(): Promise<void> {
  try {
    bots.value = (await body(api.GET("/api/bots"))).bots;
    outage.value = undefined;
  } catch (error) {
    if (locked.value) return;
    const starting = error instanceof ApiError && error.status === 503;
    outage.value = { starting, message: messageOf(error) };
  }
}

async function refreshHealth(): Promise<void> {
  // `refreshBots` reports an outage.
  health.value = await body(api.GET("/healthz")).catch(() => undefined);
}

export async function watchStation(): Promise<void> {
  if (!locked.value && !(document.hidden && bots.value)) {
    await Promise.all([refreshBots(), refreshHealth()]);
  }
  setTimeout(watchStation, outage.value || !bots.value ? 1000 : 4000);
}
