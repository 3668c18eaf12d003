// The changes to a draft's lines that the app does not have yet.

/** @import { Line, Word } from "./line.js" */

/**
 * @typedef {object} Edit Of one line. What is left out stays as it is.
 * @property {string} writer
 * @property {number} serial
 * @property {number} index The line's key.
 * @property {string} was The stored text that the edit started from.
 * @property {boolean} [removed]
 * @property {string} [text]
 * @property {Word[]} [base] The new words take their times from these.
 * @property {number} [after]
 * @property {number} [start]
 * @property {number} [end]
 * @property {boolean} [fixed]
 * @property {boolean} [break]
 * @property {string} [speaker]
 */

export class Ledger {
  /** @type {Map<number, {serial: number, was: string, fields: Set<string>}>} By key. */
  #open = new Map();
  #serial = 0;

  get isEmpty() {
    return this.#open.size === 0;
  }

  /** @param {number} key */
  has(key) {
    return this.#open.has(key);
  }

  /**
   * @param {number} key
   * @param {string} was The line's text before the change.
   * @param {string[]} fields
   */
  note(key, was, fields) {
    const earlier = this.#open.get(key);
    this.#open.set(key, { serial: ++this.#serial, was: earlier?.was ?? was, fields: new Set([...(earlier?.fields ?? []), ...fields]) });
  }

  /**
   * @param {readonly Line[]} lines
   * @param {string} writer
   * @returns {Edit[]} What makes the stored lines into these: the removals, and then the rest in order.
   */
  edits(lines, writer) {
    const gone = new Map(this.#open);
    /** @type {Edit[]} */
    const edits = [];
    lines.forEach((line, at) => {
      const entry = gone.get(line.key);
      if (!entry) return;
      gone.delete(line.key);
      const { serial, was, fields } = entry;
      const timed = ["start", "end", "fixed"].some((field) => fields.has(field));
      const { start, end, base = line.words } = line;
      edits.push({
        writer, serial, was, index: line.key,
        ...((timed || fields.has("text")) && { text: line.lead + line.text, base, after: lines[at - 1]?.key ?? -1, start, end }),
        ...(timed && { fixed: line.fixed }),
        ...(fields.has("break") && { break: line.break }),
        ...(fields.has("speaker") && { speaker: line.speaker }),
      });
    });
    return [...Array.from(gone, ([index, { serial, was }]) => ({ writer, serial, was, index, removed: true })), ...edits];
  }

  /** @param {Edit[]} edits The app has these. */
  settle(edits) {
    for (const { index, serial, text, removed } of edits) {
      const entry = this.#open.get(index);
      if (entry?.serial === serial) this.#open.delete(index);
      else if (entry) entry.was = removed ? "" : (text ?? entry.was);
    }
  }
}
