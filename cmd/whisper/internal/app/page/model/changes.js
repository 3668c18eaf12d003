// What the user does to the text, as lists of changes for a draft.

import { isUnspaced, locate, trusted } from "./line.js";

/** @import { Line, Place, Stretch, Word } from "./line.js" */

/**
 * @typedef {{key: number, patch?: Partial<Line>, insert?: Line, after?: number, remove?: boolean}} Change
 * @typedef {{changes: Change[], caret: Place}} Outcome
 */

/**
 * @param {Line | undefined} beside
 * @param {Partial<Line>} fields
 * @returns {Line}
 */
export function newLine(beside, fields) {
  // Far above any index, and so unlikely to be another window's.
  const key = Math.floor(2 ** 32 + Math.random() * 2 ** 52);
  const { end = 0, lead = " ", speaker = "" } = beside ?? {};
  return { key, start: end, end, lead, text: "", words: [], base: [], speaker, doubtful: "", break: false, fixed: false, estimated: false, seams: [], glued: false, ...fields };
}

/**
 * @param {Line} line
 * @param {number} offset
 * @returns {[Word[], Word[]]} Its words before and after a place. One that lies across it is shared.
 */
function cutWords(line, offset) {
  /** @type {[Word[], Word[]]} */
  const [before, after] = [[], []];
  for (const { word, from, to } of locate(line)) {
    if (to <= offset) before.push(word);
    else if (from >= offset) after.push(word);
    else {
      const time = word.start + ((word.end - word.start) * (offset - from)) / (to - from);
      before.push({ ...word, word: (word.word.startsWith(" ") ? " " : "") + line.text.slice(from, offset), end: time });
      after.push({ ...word, word: line.text.slice(offset, to), start: time });
    }
  }
  return [before, after];
}

/**
 * @param {Line} line
 * @param {Word[]} tail Its last words, which are split off.
 * @returns {string} Whose they are: at a place where it was joined, whose they were before.
 */
function speakerAfter(line, tail) {
  const middle = (/** @type {Word | undefined} */ word) => (word ? (word.start + word.end) / 2 : -1);
  const before = middle(line.words.at(-1 - tail.length));
  return line.seams.findLast(({ at }) => before < at && at <= middle(tail[0]))?.speaker ?? line.speaker;
}

/**
 * @param {readonly Line[]} lines
 * @param {Stretch} stretch
 * @param {string[]} texts Take its place. Each after the first starts a line.
 * @param {number} [playhead] Where a new line without words starts, if there is room for it there.
 * @returns {Outcome}
 */
export function replace(lines, { from, to }, texts, playhead = 0) {
  const [first, last] = [lines[from.line], lines[to.line]];
  const [head, tail] = [first.text.slice(0, from.offset), last.text.slice(to.offset)];
  const end = texts[texts.length - 1];
  if (first === last && texts.length === 1) {
    return { changes: [{ key: first.key, patch: { text: head + end + tail } }], caret: { line: from.line, offset: head.length + end.length } };
  }
  const caret = { line: from.line + texts.length - 1, offset: end.length };
  const removing = (/** @type {number} */ at) => lines.slice(at, at + to.line - from.line).map(({ key }) => ({ key, remove: true }));
  const [[headWords], [, tailWords]] = [cutWords(first, from.offset), cutWords(last, to.offset)];
  if (!head && tail) {
    // The last line stays itself, with its speaker and its times.
    const added = texts.slice(0, -1).map((text) => newLine(first, { text, start: first.start, end: first.start }));
    const patched = end + tail === last.text ? [] : [{ key: last.key, patch: { text: end + tail } }];
    return { changes: [...removing(from.line), ...inserting(added, lines[from.line - 1]), ...patched], caret };
  }
  /** @type {Change[]} */
  const changes = removing(from.line + 1);
  if (texts.length === 1) {
    const apart = !end && !last.glued && (to.offset === 0 || head === first.text) && /\S$/.test(head) && /^\S/.test(tail);
    const [words, base] = [[...headWords, ...tailWords], [...trusted(first, headWords), ...trusted(last, tailWords)]];
    const times = tail ? { end: Math.max(first.end, last.end), fixed: first.fixed || last.fixed } : {};
    const text = head + end + (apart ? last.lead : "") + tail;
    const seams = [...first.seams, ...tailWords.slice(0, 1).map(({ start }) => ({ at: start, speaker: last.speaker })), ...last.seams];
    changes.push({ key: first.key, patch: { text, words, base, seams, estimated: first.estimated || last.estimated, ...times } });
    return { changes, caret: { line: from.line, offset: head.length + end.length } };
  }
  const parted = tailWords.length > 0;
  const headEnd = parted ? (headWords.at(-1)?.end ?? first.start) : first.end;
  const text = (head + texts[0]).trimEnd();
  if (text !== first.text) {
    changes.push({ key: first.key, patch: { text, words: headWords, base: trusted(first, headWords), end: headEnd, fixed: first.fixed && headEnd > first.start } });
  }
  const start = !parted && playhead > headEnd && playhead < (lines[to.line + 1]?.start ?? Infinity) ? playhead : headEnd;
  const added = texts.slice(1, -1).map((text) => newLine(first, { text, start, end: start }));
  const inWord = texts.every((text) => !text) && /\S$/.test(head) && /^\S/.test(tail);
  const spaced = inWord ? !isUnspaced.test(head.slice(-2) + tail.slice(0, 2)) : /\s$/.test(head) || /^\s/.test(tail);
  const lead = spaced ? " " : inWord ? "" : last.lead;
  const speaker = parted ? speakerAfter(last, tailWords) : last.speaker;
  const rest = parted
    ? { words: tailWords, base: trusted(last, tailWords), start: tailWords[0].start, end: last.end, fixed: last.fixed && last.end > tailWords[0].start, estimated: last.estimated }
    : { start, end: start };
  added.push(newLine(last, { text: (end + tail).trimStart(), lead, speaker, seams: last.seams, glued: inWord, break: !end, ...rest }));
  return { changes: [...changes, ...inserting(added, first)], caret: { line: caret.line, offset: end.trimStart().length } };
}

/** @type {(added: Line[], previous: Line | undefined) => Change[]} */
export const inserting = (added, previous) => added.map((insert, i) => ({ key: insert.key, insert, after: (added[i - 1] ?? previous)?.key ?? -1 }));

/**
 * @param {readonly Line[]} lines
 * @param {number} first
 * @param {number} last
 * @returns {Outcome} Removes those lines, but leaves an empty one in place of all.
 */
export function removeLines(lines, first, last) {
  /** @type {Change[]} */
  const changes = lines.slice(first, last + 1).map(({ key }) => ({ key, remove: true }));
  const left = lines.length - changes.length;
  if (left === 0) changes.push(...inserting([newLine(undefined, {})], undefined));
  return { changes, caret: { line: Math.max(0, Math.min(first, left - 1)), offset: 0 } };
}

/** The least seconds that a line is given. */
export const shortest = 0.1;

/**
 * @param {readonly Line[]} lines
 * @param {number} index
 * @param {"start" | "end"} edge
 * @returns {Line | undefined} The nearest line on that side that takes any time.
 */
function neighbour(lines, index, edge) {
  const lasts = (/** @type {Line} */ line, /** @type {number} */ at) => (edge === "start" ? at < index : at > index) && line.end > line.start;
  return edge === "start" ? lines.findLast(lasts) : lines.find(lasts);
}

/**
 * @param {readonly Line[]} lines
 * @param {number} index
 * @param {"start" | "end"} edge
 * @param {number} duration The recording's.
 * @returns {[number, number]} The earliest and the latest time for that edge. It may push its neighbour's, but not pass over a line.
 */
export function reach(lines, index, edge, duration) {
  const [line, before, after] = [lines[index], neighbour(lines, index, "start"), neighbour(lines, index, "end")];
  const empty = line.end <= line.start;
  if (edge === "start") return [before ? before.start + shortest : 0, (empty ? (after?.start ?? duration) : line.end) - shortest];
  return [(empty ? (before?.end ?? 0) : line.start) + shortest, after ? after.end - shortest : Math.max(duration, line.end)];
}

/**
 * @param {readonly Line[]} lines
 * @param {number} index
 * @param {"start" | "end"} edge
 * @param {number} seconds Within its reach.
 * @returns {Change[]}
 */
export function setTime(lines, index, edge, seconds) {
  const [line, other] = [lines[index], neighbour(lines, index, edge)];
  const times = edge === "start" ? { start: seconds, end: Math.max(line.end, seconds + shortest) } : { start: Math.min(line.start, seconds - shortest), end: seconds };
  /** @type {Change[]} */
  const changes = [{ key: line.key, patch: { ...times, fixed: true, base: trusted(line) } }];
  if (other && (edge === "start" ? other.end > seconds : other.start < seconds)) {
    changes.push({ key: other.key, patch: { [edge === "start" ? "end" : "start"]: seconds, fixed: true, base: trusted(other) } });
  }
  return changes;
}

/** @type {(lines: readonly Line[], speaker: string) => Change[]} */
export const setSpeaker = (lines, speaker) => lines.filter((line) => line.speaker !== speaker).map(({ key }) => ({ key, patch: { speaker } }));

/** @type {(lines: readonly Line[]) => string[]} In order of appearance. */
export function speakersOf(lines) {
  const names = new Set();
  for (const { speaker } of lines) if (speaker) names.add(speaker);
  return [...names];
}
