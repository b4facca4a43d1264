import type { components } from "./schema";

export type Schemas = components["schemas"];
export type BotInfo = Schemas["BotInfo"];
export type Conversation = Schemas["Conversation"];
export type Entry = Schemas["Entry"];
export type Lane = Schemas["Lane"];
export type Mode = Schemas["Mode"];
export type Quote = Schemas["Quote"];
export type Recorded = Schemas["Recorded"];
export type Report = Schemas["Report"];
export type Verdict = Schemas["Verdict"];

/** The events of one kind, with that kind's fields. */
export type EventOf<K extends Recorded["kind"]> = Extract<Recorded, { kind: K }>;

export function ofKind<K extends Recorded["kind"]>(events: Recorded[], kind: K): EventOf<K>[] {
  return events.filter((event): event is EventOf<K> => event.kind === kind);
}
