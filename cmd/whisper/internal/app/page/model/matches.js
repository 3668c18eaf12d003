// Finding text, within lines and across them.

import { replace } from "./changes.js";
import { isUnspaced, unspaced } from "./line.js";

/** @import { Change } from "./changes.js" */
/** @import { Line, Stretch } from "./line.js" */

const alike = ["'’‘ʼ", '"“”„', "-‐‑"];
// Where words are not spaced, any place may be the end of one.
const letter = `(?![${unspaced}])[\\p{L}\\p{M}\\p{N}]`;

/**
 * @param {string} query
 * @param {{matchCase?: boolean, wholeWords?: boolean}} options
 * @returns {RegExp} It takes any kind of space, apostrophe or quotation mark for another.
 */
function patternOf(query, { matchCase, wholeWords }) {
  const characters = [...query.normalize().replace(/\s+/g, " ")];
  const parts = characters.map((character, at) => {
    const kinds = alike.find((kinds) => kinds.includes(character));
    if (character === " ") return "\\s+";
    if (kinds) return `[${kinds}]`;
    return (at > 0 && isUnspaced.test(character) ? "\\n?" : "") + character.replace(/[\\^$.*+?()[\]{}|]/, "\\$&");
  });
  const bounds = (/** @type {string | undefined} */ edge) => wholeWords && new RegExp(letter, "u").test(edge ?? "");
  // "don" is no whole word in "don't", but "Anna" is in "Anna's", and "été" in "l'été".
  const [before, after] = [bounds(characters[0]) ? `(?<!${letter})` : "", bounds(characters.at(-1)) ? `(?!${letter}|['’]t\\b)` : ""];
  return new RegExp(before + parts.join("") + after, matchCase ? "gu" : "giu");
}

/**
 * @param {readonly Line[]} lines
 * @param {string} query
 * @param {{matchCase?: boolean, wholeWords?: boolean}} [options]
 * @returns {Stretch[]}
 */
export function findAll(lines, query, options = {}) {
  if (!query) return [];
  let [line, start] = [0, 0];
  const placeOf = (/** @type {number} */ at) => {
    while (at > start + lines[line].text.length) start += lines[line++].text.length + 1;
    return { line, offset: at - start };
  };
  const found = lines.map(({ text }) => text).join("\n").matchAll(patternOf(query, options));
  // A space that is looked for at either end may be the break between two lines, but does not take it in.
  return Array.from(found, ({ index, 0: text }) => [index + (/^\s*\n/.exec(text)?.[0].length ?? 0), index + text.replace(/\n\s*$/, "").length])
    .filter(([from, to]) => from < to)
    .map(([from, to]) => ({ from: placeOf(from), to: placeOf(to) }));
}

/**
 * Replaces from the last match to the first. Lines stay apart: a match across two is replaced in the first.
 * @param {readonly Line[]} lines Must be changed as it goes.
 * @param {Stretch[]} matches
 * @param {string} text
 * @returns {Generator<Change[]>}
 */
export function* replaceAll(lines, matches, text) {
  for (const { from, to } of matches.toReversed()) {
    for (let line = to.line; line > from.line; line--) {
      const rest = line === to.line ? lines[line].text.slice(to.offset).trimStart() : "";
      yield [rest ? { key: lines[line].key, patch: { text: rest } } : { key: lines[line].key, remove: true }];
    }
    yield replace(lines, { from, to: from.line === to.line ? to : { line: from.line, offset: lines[from.line].text.length } }, [text]).changes;
  }
}
