import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import { api, body } from "../api/client";
import type { Conversation, Entry, Recorded, Schemas } from "../api/types";
import { Microphone } from "../audio/microphone";
import { Speaker } from "../audio/speaker";
import { BodyWatch } from "../body/watch";
import { Feed } from "./feed";

/** The chosen bot: what every view shares, and what goes on from one view to the next. */
export class Bot {
  readonly feed: Feed;
  readonly body: BodyWatch;
  readonly speaker: Speaker;
  readonly microphone: Microphone;
  readonly conversation: ReadonlySignal<Conversation | undefined>;
  readonly settings: ReadonlySignal<Entry[] | undefined>;
  readonly face: ReadonlySignal<Schemas["FaceReport"] | undefined>;
  /** As of its start or its stop. */
  readonly capture: ReadonlySignal<Schemas["CaptureState"] | undefined>;
  /** Changes whenever the summary or the memories may have. */
  readonly memoryVersion: ReadonlySignal<string>;
  private readonly watchers: (() => void)[] = [];

  constructor(readonly name: string) {
    const bot = name;
    this.feed = new Feed(bot);
    this.body = new BodyWatch(bot, this.feed);
    this.speaker = new Speaker(bot);
    this.microphone = new Microphone(bot);
    this.conversation = this.mirror(
      (event) => ["mode", "verdict", "system"].includes(event.lane),
      () => body(api.GET("/api/brain/{bot}/conversation", { params: { path: { bot } } })),
    );
    this.face = this.mirror(
      (event) => event.lane === "face",
      () => body(api.GET("/api/brain/{bot}/debug/face", { params: { path: { bot } } })),
    );
    this.capture = this.mirror(
      (event) => event.kind === "capture",
      () => body(api.GET("/api/capture", { params: { query: { bot } } })),
    );
    this.memoryVersion = this.version((event) => event.lane === "memory");
    this.settings = this.mirror(
      (event) => event.kind === "configChange",
      async () => (await body(api.GET("/api/config", { params: { query: { bot } } }))).entries,
    );
  }

  setting(key: string): Entry | undefined {
    return this.settings.value?.find((entry) => entry.key === key);
  }

  close(): void {
    for (const stop of this.watchers) stop();
    this.feed.close();
    this.body.close();
    this.speaker.close();
    this.microphone.stop();
  }

  /** Empty until the feed connects. It changes with each such event, and each reconnection. */
  private version(changes: (event: Recorded) => boolean): ReadonlySignal<string> {
    const { connections, events } = this.feed;
    return computed(() =>
      connections.value ? `${connections.value}:${events.value.findLast(changes)?.seq}` : "",
    );
  }

  /** Reads something again after each event that may have changed it, and after a reconnection. */
  private mirror<T>(
    changes: (event: Recorded) => boolean,
    read: () => Promise<T>,
  ): ReadonlySignal<T | undefined> {
    const value = signal<T | undefined>(undefined);
    const version = this.version(changes);
    const refresh = async (wanted: string): Promise<void> => {
      // The feed reports an outage, and reconnecting reads again.
      const fresh = await read().catch(() => value.peek());
      if (wanted === version.peek()) value.value = fresh;
    };
    this.watchers.push(effect(() => void (version.value && refresh(version.value))));
    return value;
  }
}
