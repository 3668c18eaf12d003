// The places that are worth checking by ear.

import { locate } from "./line.js";

/** @import { Line, Stretch, Word } from "./line.js" */

/**
 * @typedef {{start: number, end: number, speaker?: string}} Span
 * @typedef {Span & {why: string, stretch: Stretch | undefined, speech?: Span}} Doubt The stretch is a word to retype, or else a place.
 */

/** @type {(word: Word) => boolean} */
export const isDoubtful = ({ probability }) => probability < 0.4;

/**
 * @param {readonly Line[]} lines
 * @param {Span[]} leftOut What sounds like speech, and has no words.
 * @returns {Doubt[]} In order of time, and no two start together.
 */
export function doubtsOf(lines, leftOut) {
  /** @type {(line: number, from: number, to?: number) => Stretch} */
  const within = (line, from, to = from) => ({ from: { line, offset: from }, to: { line, offset: to } });
  /** @type {Doubt[]} */
  const doubts = leftOut.map((speech) => {
    const { start, end } = speech;
    const line = lines.findLastIndex((line) => line.start <= start);
    const words = line >= 0 ? locate(lines[line]) : [];
    const next = words.findIndex(({ word }) => word.start > start);
    const stretch = line >= 0 ? within(line, words[next - 1]?.to ?? lines[line].text.length) : lines.length > 0 ? within(0, 0) : undefined;
    return { start, end, why: "Something like speech got no words here", stretch, speech };
  });
  lines.forEach((line, index) => {
    if (line.doubtful && line.text) doubts.push({ start: line.start, end: line.end, why: `A doubtful line: ${line.doubtful}`, stretch: within(index, 0) });
    if (!line.words.some(isDoubtful)) return;
    for (const { word, from, to, intact } of locate(line)) {
      const marks = /^(\p{P}*).*?(\p{P}*)$/su.exec(word.word.trim()) ?? ["", "", ""];
      if (intact && isDoubtful(word)) doubts.push({ start: word.start, end: word.end, why: "", stretch: within(index, from + marks[1].length, to - marks[2].length) });
    }
  });
  doubts.sort((a, b) => a.start - b.start);
  for (let i = 1; i < doubts.length; i++) doubts[i].start = Math.max(doubts[i].start, doubts[i - 1].start + 0.001);
  return doubts;
}
