import { ofKind, type Recorded } from "../../api/types";

/** The events of the utterance and of the turn that an event belongs to. Either may be empty. */
export interface Story {
  utterance: Recorded[];
  turn: Recorded[];
}

export function storyOf(event: Recorded, nearby: Recorded[]): Story {
  const verdicts = ofKind(nearby, "verdict").filter(
    ({ turnId, utteranceId }) => turnId && utteranceId,
  );
  const utteranceId =
    event.utteranceId ?? verdicts.findLast(({ turnId }) => turnId === event.turnId)?.utteranceId;
  const turnId =
    event.turnId ?? verdicts.findLast((verdict) => verdict.utteranceId === utteranceId)?.turnId;
  // Speech that was put into the ring has an id too, but the brain never had it.
  const judged = nearby.filter(({ lane }) => lane !== "memory");
  return {
    utterance: utteranceId ? judged.filter((other) => other.utteranceId === utteranceId) : [],
    turn: turnId ? nearby.filter((other) => other.turnId === turnId) : [],
  };
}
