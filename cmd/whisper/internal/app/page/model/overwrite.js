// Lines that are pasted over lines. Each takes the speaker and the times of the words that it has in common with them.

import { newLine } from "./changes.js";
import { locate, trusted, unspaced } from "./line.js";
import { pairWords } from "./pairs.js";

/** @import { Change, Outcome } from "./changes.js" */
/** @import { Line, Stretch, Word } from "./line.js" */

/** @typedef {{line: Line, words: Word[], whole: boolean}} Share What a new text has of an old line. */

const token = new RegExp(`[${unspaced}]|(?:(?![${unspaced}])[\\p{L}\\p{M}\\p{N}])+`, "gu");

/** @type {(text: string, line: number) => {word: string, line: number, end: number}[]} */
const tokensOf = (text, line) => Array.from(text.matchAll(token), ({ 0: word, index }) => ({ word: word.toLowerCase(), line, end: index + word.length }));

/**
 * @param {Line[]} old
 * @param {string[]} texts
 * @returns {Share[][]} For each text.
 */
function shareOut(old, texts) {
  const [before, after] = [old.flatMap(({ text }, line) => tokensOf(text, line)), texts.flatMap(tokensOf)];
  /** @type {{text: number, end: number}[][]} The words of each old line that are still there. */
  const found = old.map(() => []);
  pairWords(before.map(({ word }) => word), after.map(({ word }) => word)).forEach((other, at) => {
    if (other >= 0) found[before[at].line].push({ text: after[other].line, end: before[at].end });
  });
  const taken = new Set(found.flat().map(({ text }) => text));
  /** @type {Share[][]} */
  const shares = texts.map(() => []);
  let next = 0;
  old.forEach((line, index) => {
    const kept = found[index];
    if (kept.length === 0) {
      // A line that was written anew takes the place of one that is gone.
      if (next < texts.length && !taken.has(next)) shares[next++].push({ line, words: line.words, whole: true });
      return;
    }
    const last = kept[kept.length - 1].text;
    const owners = locate(line).map(({ from }) => kept.find(({ end }) => end > from)?.text ?? last);
    for (const text of new Set(kept.map(({ text }) => text))) {
      shares[text].push({ line, words: line.words.filter((_, at) => owners[at] === text), whole: kept[0].text === last });
    }
    next = last + 1;
  });
  return shares;
}

/**
 * @param {readonly Line[]} lines
 * @param {Stretch} stretch
 * @param {string[]} pasted At least two lines.
 * @returns {Outcome}
 */
export function overwrite(lines, { from, to }, pasted) {
  const old = lines.slice(from.line, to.line + 1);
  const texts = pasted.with(0, old[0].text.slice(0, from.offset) + pasted[0]);
  texts[texts.length - 1] += lines[to.line].text.slice(to.offset);
  /** @type {Change[]} */
  const changes = [];
  const gone = new Set(old);
  let previous = { ...old[0], key: lines[from.line - 1]?.key ?? -1, end: old[0].start };
  shareOut(old, texts).forEach((shares, index) => {
    const text = texts[index];
    if (shares.length === 1 && shares[0].whole) {
      gone.delete((previous = shares[0].line));
      if (text !== previous.text) changes.push({ key: previous.key, patch: { text } });
      return;
    }
    const words = shares.flatMap(({ words }) => words);
    const main = shares.toSorted((a, b) => b.words.length - a.words.length).at(0)?.line ?? previous;
    const insert = newLine(main, {
      text, words, start: words[0]?.start ?? previous.end, end: words.at(-1)?.end ?? previous.end,
      base: shares.flatMap(({ line, words }) => trusted(line, words)),
      estimated: shares.some(({ line }) => line.estimated),
      seams: shares.flatMap(({ line, words }) => (words.length > 0 ? [{ at: words[0].start, speaker: line.speaker }] : [])),
    });
    changes.push({ key: insert.key, insert, after: previous.key });
    previous = insert;
  });
  const caret = { line: from.line + pasted.length - 1, offset: pasted[pasted.length - 1].length };
  return { changes: [...Array.from(gone, ({ key }) => ({ key, remove: true })), ...changes], caret };
}
