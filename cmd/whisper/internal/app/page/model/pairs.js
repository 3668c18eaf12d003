// Which words of two versions of a text are the same.

/**
 * @param {[number, number][]} pairs In order of their first numbers.
 * @returns {[number, number][]} The most of them whose second numbers rise too.
 */
function rising(pairs) {
  /** @type {number[]} The last pair of the best chain of each length. */
  const ends = [];
  const previous = pairs.map(([, second], index) => {
    const length = ends.findLastIndex((end) => pairs[end][1] < second) + 1;
    ends[length] = index;
    return ends[length - 1] ?? -1;
  });
  const chain = [];
  for (let at = ends.at(-1) ?? -1; at >= 0; at = previous[at]) chain.push(pairs[at]);
  return chain.reverse();
}

/**
 * Pairs the same beginnings and ends, then the words that both have once, and then what lies between those.
 * @param {string[]} old
 * @param {string[]} next
 * @returns {number[]} For each old word, its index in next, or -1.
 */
export function pairWords(old, next) {
  const paired = old.map(() => -1);
  const once = (/** @type {string[]} */ words, /** @type {number} */ from, /** @type {number} */ to) => {
    /** @type {Map<string, number>} */
    const places = new Map();
    for (let at = from; at < to; at++) places.set(words[at], places.has(words[at]) ? -1 : at);
    return places;
  };
  const parts = [[0, old.length, 0, next.length]];
  for (const part of parts) {
    let [i, iEnd, j, jEnd] = part;
    while (i < iEnd && j < jEnd && old[i] === next[j]) paired[i++] = j++;
    while (i < iEnd && j < jEnd && old[iEnd - 1] === next[jEnd - 1]) paired[--iEnd] = --jEnd;
    const places = once(next, j, jEnd);
    /** @type {[number, number][]} */
    const both = Array.from(once(old, i, iEnd), ([word, at]) => [at, places.get(word) ?? -1]);
    const anchors = rising(both.filter(([at, other]) => at >= 0 && other >= 0));
    for (const [at, other] of anchors) {
      parts.push([i, at, j, other]);
      [paired[at], i, j] = [other, at + 1, other + 1];
    }
    if (anchors.length > 0) parts.push([i, iEnd, j, jEnd]);
  }
  return paired;
}
