import { batch, signal } from "@preact/signals";
import { messageOf } from "../api/client";
import { extended, fetchEvents } from "../api/events";
import type { Recorded } from "../api/types";

const KEPT_EVENTS = 1000;
const RETRY_MS = 1000;
/** One step of the brain sends several events, which are shown together. */
const GATHER_MS = 16;

/** One bot's newest events, kept current. */
export class Feed {
  /** Oldest first. */
  readonly events = signal<Recorded[]>([]);
  /** Counts the connections made, from 0. Anything may have happened between two of them. */
  readonly connections = signal(0);
  readonly problem = signal("");
  private connection?: AbortController;

  constructor(private readonly bot: string) {
    document.addEventListener("visibilitychange", this.reconnect);
    void this.connect();
  }

  close(): void {
    document.removeEventListener("visibilitychange", this.reconnect);
    this.connection?.abort();
  }

  /** A browser allows six connections to a host over all of its tabs, so hidden ones let go. */
  readonly reconnect = (): void => {
    this.connection?.abort();
    if (!document.hidden) void this.connect();
  };

  private async connect(): Promise<void> {
    this.connection = new AbortController();
    const { signal: ended } = this.connection;
    const retry = (problem: string): void => {
      if (ended.aborted) return;
      this.problem.value = problem;
      setTimeout(() => ended.aborted || this.reconnect(), RETRY_MS);
    };
    try {
      const recent = await fetchEvents({ bot: this.bot, newest: true, limit: KEPT_EVENTS });
      if (ended.aborted) return;
      batch(() => {
        this.events.value = recent;
        this.problem.value = "";
        this.connections.value += 1;
      });
      const after = recent.at(-1)?.seq ?? 0;
      const stream = new EventSource(`/api/observability/stream?bot=${this.bot}&after=${after}`);
      ended.addEventListener("abort", () => stream.close());
      stream.onerror = () => retry("the station cannot be reached");
      const arrived: Recorded[] = [];
      const show = (): void => {
        if (ended.aborted) return;
        // What was erased has to go from this page too, so everything is read again.
        if (arrived.some(({ kind }) => kind === "erased")) this.reconnect();
        else this.events.value = extended(this.events.value.slice(-KEPT_EVENTS), arrived.splice(0));
      };
      stream.onmessage = ({ data }: MessageEvent<string>) => {
        if (arrived.push(JSON.parse(data)) === 1) setTimeout(show, GATHER_MS);
      };
    } catch (error) {
      retry(messageOf(error));
    }
  }
}
