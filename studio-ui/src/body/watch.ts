import { computed, signal } from "@preact/signals";
import { api, body, messageOf } from "../api/client";
import type { Schemas } from "../api/types";
import type { Feed } from "../studio/feed";

export type BodyState = Schemas["BodyReport"] & { lease: Schemas["Held"] };

/** A stop request that the station has not answered. */
export interface StopRequest {
  /** Empty until the request has failed or timed out. */
  error: string;
}

const MOVING_MS = 100;
const RESTING_MS = 1000;
/** With no answer for this long, the last reading is stale and a stop is unconfirmed. */
const ANSWER_TIMEOUT_MS = 700;
/** Frees the connection of a stalled reading, since a browser has only six for each host. */
const READ_ABORT_MS = 5000;

/** One bot's body. Joint positions are not events, so it polls: quickly while the body moves. */
export class BodyWatch {
  readonly state = signal<BodyState | undefined>(undefined);
  readonly problem = signal("");
  /** Whether `state` may be out of date, because the station is not answering. */
  private readonly stale = signal(false);
  readonly stopRequest = signal<StopRequest | undefined>(undefined);
  /** Why the latest change of the emergency stop is not durable. */
  readonly saveError = signal("");
  /** Whether the joints may be elsewhere than `state` says: the station or the body is silent. */
  readonly positionsStale = computed(() => {
    const state = this.state.value;
    return this.stale.value || !state?.online || (state.estop && !state.held);
  });
  private readonly unsubscribe: () => void;
  private timer?: number;
  private staleTimer?: number;
  private reading?: AbortController;

  constructor(
    private readonly bot: string,
    feed: Feed,
  ) {
    const changes = computed(
      () => feed.events.value.findLast(({ lane }) => lane === "body" || lane === "system")?.seq,
    );
    this.unsubscribe = changes.subscribe(() => void this.refresh());
  }

  /** The parameters of every body route. */
  get params(): { query: { bot: string } } {
    return { query: { bot: this.bot } };
  }

  /** Replaces any reading in progress, so that only the newest is kept. */
  async refresh(): Promise<void> {
    clearTimeout(this.timer);
    this.reading?.abort();
    const reading = new AbortController();
    this.reading = reading;
    if (document.hidden && this.state.peek()) return this.scheduleRefresh();

    this.staleTimer ??= window.setTimeout(() => {
      this.stale.value = true;
    }, ANSWER_TIMEOUT_MS);
    const read = await this.read(reading.signal).catch(messageOf);
    if (reading.signal.aborted) return;
    clearTimeout(this.staleTimer);
    this.staleTimer = undefined;
    this.stale.value = typeof read === "string";
    this.problem.value = typeof read === "string" ? read : "";
    if (typeof read === "object") {
      this.state.value = read;
      if (read.held) this.stopRequest.value = undefined;
    }
    this.scheduleRefresh();
  }

  /** Sets the emergency stop. A failure goes to `stopRequest`. */
  async requestStop(): Promise<void> {
    // A second press keeps the first one's error and timeout.
    this.stopRequest.value ??= { error: "" };
    const fail = (error: string): void => {
      if (this.stopRequest.peek()) this.stopRequest.value = { error };
    };
    const timer = window.setTimeout(() => fail("the station has not answered"), ANSWER_TIMEOUT_MS);
    try {
      await this.setEstop(true);
      this.stopRequest.value = undefined;
    } catch (error) {
      fail(messageOf(error));
    } finally {
      clearTimeout(timer);
    }
  }

  async setEstop(on: boolean): Promise<void> {
    const request = { params: this.params, body: { on } };
    const report = await body(api.POST("/api/bodylink/estop", request));
    this.saveError.value = report.saveError ?? "";
    const state = this.state.peek();
    if (state) this.state.value = { ...state, ...report };
    void this.refresh();
  }

  close(): void {
    this.unsubscribe();
    clearTimeout(this.timer);
    clearTimeout(this.staleTimer);
    this.reading?.abort();
  }

  private scheduleRefresh(): void {
    const state = this.stale.peek() ? undefined : this.state.peek();
    const isChanging = state?.moving || (state?.estop && state.online && !state.held);
    this.timer = window.setTimeout(() => this.refresh(), isChanging ? MOVING_MS : RESTING_MS);
  }

  private async read(superseded: AbortSignal): Promise<BodyState> {
    const signal = AbortSignal.any([superseded, AbortSignal.timeout(READ_ABORT_MS)]);
    const request = { params: this.params, signal };
    const [report, lease] = await Promise.all([
      body(api.GET("/api/bodylink/state", request)),
      body(api.GET("/api/bodylink/holder", request)),
    ]);
    return { ...report, lease };
  }
}
