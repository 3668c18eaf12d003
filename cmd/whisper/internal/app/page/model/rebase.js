// Joins two changes of one text.

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** @type {(text: string) => string[]} */
const split = (text) => Array.from(segmenter.segment(text), ({ segment }) => segment);

/**
 * @param {string[]} base
 * @param {string[]} changed
 * @returns {{from: number, to: number, words: string[]}} The one stretch of base that holds all changes, and what it became.
 */
function difference(base, changed) {
  const shared = Math.min(base.length, changed.length);
  let [head, tail] = [0, 0];
  while (head < shared && base[head] === changed[head]) head++;
  while (head + tail < shared && base.at(-1 - tail) === changed.at(-1 - tail)) tail++;
  return { from: head, to: base.length - tail, words: changed.slice(head, changed.length - tail) };
}

/**
 * @param {string} base
 * @param {string} ours
 * @param {string} theirs
 * @returns {string | undefined} The base with both changes, unless they touch.
 */
export function rebase(base, ours, theirs) {
  const words = split(base);
  const [first, second] = [ours, theirs].map((text) => difference(words, split(text))).sort((a, b) => a.from - b.from);
  if (first.to >= second.from) return undefined;
  return [words.slice(0, first.from), first.words, words.slice(first.to, second.from), second.words, words.slice(second.to)].flat().join("");
}
