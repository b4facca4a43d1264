/** A stretch of a text. It has changed if it is a word that the other side lacks. */
export interface Part {
  text: string;
  changed: boolean;
}

const SEGMENTER = new Intl.Segmenter(undefined, { granularity: "word" });

/**
 * Splits each side's texts into parts, marking the words outside a longest sequence that the two
 * share. Case, punctuation and where the texts divide do not count.
 */
export function differences(a: string[], b: string[]): [Part[][], Part[][]] {
  const [left, right] = [split(a), split(b)];
  const [mine, theirs] = [wordsOf(left), wordsOf(right)];
  const width = theirs.length + 1;
  /** How many words are shared from each pair of places onwards. */
  const shared = new Uint16Array((mine.length + 1) * width);
  const from = (i: number, j: number): number => shared[i * width + j] ?? 0;
  for (let i = mine.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      const same = mine[i]?.key === theirs[j]?.key;
      shared[i * width + j] = same
        ? from(i + 1, j + 1) + 1
        : Math.max(from(i + 1, j), from(i, j + 1));
    }
  }
  for (let [i, j] = [0, 0]; from(i, j) > 0;) {
    if (mine[i]?.key === theirs[j]?.key) {
      for (const word of [mine[i++], theirs[j++]]) if (word) word.part.changed = false;
    } else if (from(i + 1, j) >= from(i, j + 1)) i++;
    else j++;
  }
  return [left, right];
}

function split(texts: string[]): Part[][] {
  return texts.map((text) =>
    Array.from(SEGMENTER.segment(text), ({ segment, isWordLike }) => ({
      text: segment,
      changed: Boolean(isWordLike),
    })),
  );
}

function wordsOf(side: Part[][]): { key: string; part: Part }[] {
  const words = side.flat().filter(({ changed }) => changed);
  return words.map((part) => ({ key: part.text.toLowerCase().replace(/\p{P}/gu, ""), part }));
}
