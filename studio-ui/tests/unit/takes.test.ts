import { expect, test } from "vitest";
import { differences, type Part } from "../../src/perception/takes/diff";
import { draftsOf, nextDraft, phrasesOf } from "../../src/perception/takes/drafts";

const marked = (side: Part[][]): string[] =>
  side.map((parts) => parts.map(({ text, changed }) => (changed ? `[${text}]` : text)).join(""));

test.each([
  [["The cat sat."], ["the hat, sat"], ["The [cat] sat."], ["the [hat], sat"]],
  [["one two three"], ["One.", "Three."], ["one [two] three"], ["One.", "Three."]],
  [["It's late"], ["its late now"], ["It's late"], ["its late [now]"]],
  [["你好世界"], ["你好北京"], ["你好[世界]"], ["你好[北京]"]],
  [["gone"], [], ["[gone]"], []],
])("%j against %j", (a, b, ...expected) => {
  expect(differences(a, b).map(marked)).toEqual(expected);
});

test("the words left unmarked are the same on both sides, and no text is lost", () => {
  let seed = 1;
  const random = (below: number): number => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % below;
  };
  const text = (): string => Array.from({ length: random(12) }, () => "abcd"[random(4)]).join(" ");
  const join = (parts: Part[]): string => parts.map(({ text }) => text).join("");
  const kept = (side: Part[][]): string =>
    join(side.flat().filter(({ changed }) => !changed)).replaceAll(" ", "");
  for (let round = 0; round < 300; round++) {
    const texts = [text(), text()] as const;
    const sides = differences([texts[0]], [texts[1]]);
    expect(sides.map((side) => join(side.flat()))).toEqual(texts);
    expect(kept(sides[0])).toBe(kept(sides[1]));
  }
});

test("a correction starts from the words that were heard, within the take", () => {
  const heard = [
    { text: "", startMs: 0, endMs: 300, confidence: 0 },
    { text: "hello", startMs: 1005, endMs: 4020, confidence: 1 },
  ];
  const drafts = draftsOf({ heard, durationMs: 4000 });
  expect(phrasesOf(drafts)).toEqual([{ text: "hello", startMs: 1005, endMs: 4000 }]);
  expect(nextDraft(drafts, 5000)).toEqual({ Start: "4", End: "5", Words: "" });
  expect(draftsOf({ heard, truth: [], durationMs: 4000 })).toEqual([]);
});
