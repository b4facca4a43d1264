import { expect, test } from "vitest";
import { transcriptLines } from "../../src/home/lines";
import { storyOf } from "../../src/timeline/details/story";
import { heardAndUnheard } from "../../src/ui/labels";
import { event } from "./events";

const turnId = "turn:1";

test.each([
  ["One two three.", "One two three.", ""],
  ["One two three.", "One", " two three."],
  ["One two three.", "", "One two three."],
  ["One  two three.", "One two", " three."],
  ["你好世界", "你好", "世界"],
])("of %j with %j heard, %j was not", (reply, heard, unheard) => {
  expect(heardAndUnheard({ reply, heard })[1]).toBe(unheard);
});

test("an utterance leads to its turn, and a turn to its utterance", () => {
  const heard = event(0, "microphone", "transcript", { utteranceId: "a" });
  const judged = event(0, "verdict", "verdict", { utteranceId: "a", turnId });
  const piece = event(5, "voice", "piece", { turnId });
  const other = event(9, "verdict", "verdict", { utteranceId: "b" });
  const events = [heard, judged, piece, other];
  const story = { utterance: [heard, judged], turn: [judged, piece] };
  expect(storyOf(heard, events)).toEqual(story);
  expect(storyOf(piece, events)).toEqual(story);
  expect(storyOf(other, events)).toEqual({ utterance: [other], turn: [] });
});

test("queued speech is one line, with its final verdict", () => {
  const lines = transcriptLines([
    event(0, "verdict", "verdict", { utteranceId: "a", verdict: "queue:busy" }),
    event(9, "verdict", "verdict", { utteranceId: "a", verdict: "skip:stale" }),
  ]);
  expect(lines).toMatchObject([{ event: { verdict: "skip:stale" } }]);
});

test("the answer to merged speech comes after both parts", () => {
  const lines = transcriptLines([
    event(0, "verdict", "verdict", { utteranceId: "a", turnId, verdict: "turn:start" }),
    event(0, "model", "turnOpen", { turnId }),
    event(5, "verdict", "verdict", { utteranceId: "b", turnId, verdict: "merge:supersede" }),
    event(9, "voice", "piece", { turnId, text: "Hello." }),
  ]);
  expect(lines).toMatchObject([{ who: "person" }, { who: "person" }, { said: ["Hello."] }]);
});
