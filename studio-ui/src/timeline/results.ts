import { signal } from "@preact/signals";
import { messageOf } from "../api/client";
import { MAX_PAGE } from "../api/events";
import type { Recorded } from "../api/types";
import { filterOf } from "./search";
import type { Source } from "./source";

export const PAGE_SIZE = 150;

/** The events that match one search: the newest page, and as many older ones as were asked for. */
export class SearchResults {
  /** Oldest first. Undefined until the first page has arrived. */
  readonly events = signal<Recorded[] | undefined>(undefined);
  readonly hasOlder = signal(false);
  readonly error = signal("");
  /** Loads run one at a time, since each continues from the one before. */
  private lastLoad: Promise<void> = Promise.resolve();
  private isRefreshQueued = false;

  constructor(
    private readonly source: Source,
    private readonly search: string,
  ) {}

  /** Loads the first page, or else the matches that were recorded since the last load. */
  refresh(): Promise<void> {
    if (this.isRefreshQueued) return this.lastLoad;
    this.isRefreshQueued = true;
    return this.enqueueLoad(async (known) => {
      this.isRefreshQueued = false;
      const after = known.at(-1)?.seq;
      if (after === undefined) return this.fetchPage();
      const query = { ...filterOf(this.search), after, limit: MAX_PAGE };
      return known.concat(await this.source.events(query));
    });
  }

  loadOlder(): Promise<void> {
    return this.enqueueLoad(async (known) => (await this.fetchPage(known[0]?.seq)).concat(known));
  }

  /** The match before `selected`. Past the oldest, or from any other event, it is the newest. */
  async findPrevious(selected?: Recorded): Promise<Recorded | undefined> {
    await this.refresh();
    const isOldestLoaded = selected && this.events.value?.[0]?.seq === selected.seq;
    if (isOldestLoaded && this.hasOlder.value) await this.loadOlder();
    const events = this.events.value ?? [];
    return events[events.findIndex(({ seq }) => seq === selected?.seq) - 1] ?? events.at(-1);
  }

  private async fetchPage(before?: number): Promise<Recorded[]> {
    const query = { ...filterOf(this.search), before, newest: true, limit: PAGE_SIZE + 1 };
    const page = await this.source.events(query);
    this.hasOlder.value = page.length > PAGE_SIZE;
    return page.slice(-PAGE_SIZE);
  }

  private enqueueLoad(load: (known: Recorded[]) => Promise<Recorded[]>): Promise<void> {
    this.lastLoad = this.lastLoad.then(async () => {
      try {
        this.events.value = await load(this.events.value ?? []);
        this.error.value = "";
      } catch (error) {
        this.error.value = messageOf(error);
      }
    });
    return this.lastLoad;
  }
}
