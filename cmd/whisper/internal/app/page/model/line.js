// A line of a transcript, and where its timed words lie in its text.

/**
 * @typedef {{word: string, start: number, end: number, probability: number}} Word
 * @typedef {{line: number, offset: number}} Place A line's index, and a place in its text.
 * @typedef {{from: Place, to: Place}} Stretch
 * @typedef {{word: Word, from: number, to: number, intact: boolean}} Located
 *
 * @typedef {object} Line It never changes: an edit makes a new one.
 * @property {number} key Names it for good.
 * @property {number} start
 * @property {number} end
 * @property {string} lead The space, if any, that joins it to the line before.
 * @property {string} text
 * @property {Word[]} words As they were last timed, which may be before the last keystrokes.
 * @property {Word[]} [base] The words that its text is timed against, once it is edited.
 * @property {string} speaker
 * @property {string} doubtful Why it may be wrong.
 * @property {boolean} break Whether the user began a subtitle with it.
 * @property {boolean} fixed Whether the user set its times.
 * @property {boolean} estimated Whether the model has yet to time its words.
 * @property {{at: number, speaker: string}[]} seams Where lines were joined to make it, and whose they were.
 * @property {boolean} glued Whether it was split off where there was no space.
 *
 * @typedef {object} Stored A line as the app has it.
 * @property {number} key
 * @property {number} after The key of the line before, or -1.
 * @property {boolean} [removed]
 * @property {number} start
 * @property {number} end
 * @property {string} text
 * @property {Word[]} [words]
 * @property {string} [speaker]
 * @property {string} [doubtful]
 * @property {boolean} [break]
 * @property {boolean} [fixed]
 * @property {boolean} [estimated]
 */

/** The scripts without spaces, for a class of characters. */
export const unspaced = "\\p{scx=Han}\\p{scx=Hiragana}\\p{scx=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}";
export const isUnspaced = new RegExp(`[${unspaced}]`, "u");

/**
 * @param {Stored} stored
 * @param {string} [known] The lead that the line had.
 * @returns {Line}
 */
export function fromStored(stored, known) {
  const { key, start, end, text, speaker = "", doubtful = "", fixed = false, estimated = false } = stored;
  const lead = known !== "" && text.startsWith(" ") ? " " : "";
  const words = stored.words ?? (text.trim() ? [{ word: text, start, end, probability: 1 }] : []);
  return { key, start, end, lead, text: text.slice(lead.length), words, speaker, doubtful, break: stored.break ?? false, fixed, estimated, seams: [], glued: false };
}

/**
 * @param {Line} line
 * @param {Word[]} [words] Some of its words.
 * @returns {Word[]} Those whose times are no estimate. Typed words have a probability of 1.
 */
export const trusted = (line, words = line.words) => (line.estimated ? words.filter(({ probability }) => probability < 1) : words);

/** @type {WeakMap<Line, Located[]>} */
const located = new WeakMap();

/**
 * @param {Line} line
 * @returns {Located[]} Its words in its text. One that was changed since it was timed is not intact, and its place is a guess.
 */
export function locate(line) {
  const found = located.get(line) ?? findWords(line);
  located.set(line, found);
  return found;
}

/**
 * @param {Line} line
 * @returns {Located[]}
 */
function findWords({ text, words }) {
  const whole = words.map(({ word }) => word).join("");
  const timed = whole.trimStart();
  const shared = Math.min(timed.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shared && timed[head] === text[head]) head++;
  while (head + tail < shared && timed.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const [was, is] = [timed.length - head - tail, text.length - head - tail];
  const between = (/** @type {number} */ at) => head + Math.round(((at - head) * is) / was);
  let end = timed.length - whole.length;
  return words.map((word) => {
    const start = (end += word.word.length) - word.word.trimStart().length;
    const bare = word.word.trim();
    const from = start >= head + was ? start + is - was : start <= head ? start : between(start);
    const past = start + bare.length;
    const to = Math.max(from, past <= head ? past : past >= head + was ? past + is - was : between(past));
    return { word, from, to, intact: text.slice(from, to) === bare };
  });
}

/**
 * @param {Line} line
 * @param {number} offset
 * @returns {number} When the word there starts.
 */
export const timeAt = (line, offset) => locate(line).findLast(({ from }) => from <= offset)?.word.start ?? line.start;

/**
 * @param {readonly Line[]} lines
 * @param {number} seconds
 * @returns {{line: number, located: Located | undefined}} The line that was last begun, or -1, and the word that is spoken.
 */
export function spokenAt(lines, seconds) {
  // A media element may come to rest just short of the time that it was sent to.
  const now = seconds + 0.005;
  const line = lines.findLastIndex(({ start, end }) => start <= now && end > start);
  return { line, located: line < 0 ? undefined : locate(lines[line]).findLast(({ word }) => word.start <= now && now < word.end + 0.5) };
}

/**
 * @param {readonly Line[]} lines
 * @param {Stretch} stretch
 * @returns {string}
 */
export function textOf(lines, { from, to }) {
  const texts = lines.slice(from.line, to.line + 1).map(({ text }) => text);
  texts[texts.length - 1] = texts[texts.length - 1].slice(0, to.offset);
  texts[0] = texts[0].slice(from.offset);
  return texts.join("\n");
}
