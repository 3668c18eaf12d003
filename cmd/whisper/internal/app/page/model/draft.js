// A transcript while it is edited, and its history.

import { rebase } from "./rebase.js";
import { Saver } from "./saver.js";

/** @import { Segment, Word } from "./api.js" */

/** @typedef {Map<number, string>} Texts The text of some segments, by index. */

// Typing in one segment is one step of the history until it pauses for this long.
const typingPause = 1500;

export class Draft {
  /** @type {Segment[]} */
  segments = [];
  saver;
  /** @type {(indices: number[]) => void} Is called after segments, or the state of saving, have changed. */
  onChange = () => {};

  /** @type {Map<number, Word[]>} The words as they were opened, so that times survive retyping. */
  #originals = new Map();
  /** @type {Texts[]} */
  #past = [];
  /** @type {Texts[]} */
  #future = [];
  #edited = false;
  #typing = { index: -1, at: 0 };

  /** @param {string} id The item's. */
  constructor(id) {
    this.saver = new Saver(id);
    this.saver.onStored = (stored) => this.#adopt(stored);
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  get edited() {
    return this.#edited;
  }

  /**
   * @param {number} index
   * @returns {number} The length of the space that joins a segment to the one before, which is not shown.
   */
  lead(index) {
    const first = (this.#originals.get(index) ?? this.segments[index].words)?.[0]?.word ?? this.segments[index].text;
    return first.startsWith(" ") ? 1 : 0;
  }

  /**
   * @param {number} index
   * @returns {string} The segment's text as it is shown.
   */
  text(index) {
    return this.segments[index].text.slice(this.lead(index));
  }

  /**
   * @param {number} index
   * @param {string} text What the segment says after a keystroke.
   */
  type(index, text) {
    const continues = this.#typing.index === index && Date.now() - this.#typing.at < typingPause;
    const texts = new Map([[index, text]]);
    if (continues) this.#apply(texts);
    else this.change(texts);
    this.#typing = { index, at: Date.now() };
  }

  /** @param {string} name The item's, which is no part of the history. */
  rename(name) {
    this.saver.rename(name);
    this.#edited = true;
    this.onChange([]);
  }

  /** @param {Texts} texts Are set as one step of the history. */
  change(texts) {
    this.#future = [];
    this.#step(texts, this.#past);
  }

  /** @returns {number | undefined} A segment that changed. */
  undo() {
    return this.#step(this.#past.pop(), this.#future);
  }

  /** @returns {number | undefined} A segment that changed. */
  redo() {
    return this.#step(this.#future.pop(), this.#past);
  }

  /**
   * @param {Texts | undefined} texts
   * @param {Texts[]} history Gets the step that reverses this one.
   * @returns {number | undefined}
   */
  #step(texts, history) {
    if (!texts) return undefined;
    history.push(new Map([...texts.keys()].map((index) => [index, this.text(index)])));
    this.#typing.index = -1;
    this.#apply(texts);
    return texts.keys().next().value;
  }

  /** @param {Texts} texts */
  #apply(texts) {
    for (const [index, text] of texts) {
      const segment = this.segments[index];
      const whole = [{ word: segment.text, start: segment.start, end: segment.end, probability: 1 }];
      if (!this.#originals.has(index)) this.#originals.set(index, segment.words ?? whole);
      const before = segment.text;
      segment.text = " ".repeat(this.lead(index)) + text;
      this.saver.add(index, before, segment.text, this.#originals.get(index) ?? []);
    }
    this.#edited = true;
    this.onChange([...texts.keys()]);
  }

  /** @param {Segment[]} stored Take the place of the draft's. Undo never takes another window's edit back. */
  #adopt(stored) {
    const known = stored.filter(({ index }) => index < this.segments.length);
    for (const { index, text, words } of known) {
      const [before, changed] = [this.text(index), text !== this.segments[index].text];
      Object.assign(this.segments[index], { text, words });
      if (changed) this.#carryOver(index, before);
    }
    this.onChange(known.map(({ index }) => index));
  }

  /**
   * Makes another window's edit in a segment's history too, and drops the steps that changed the same words.
   * @param {number} index
   * @param {string} before What the segment said until that edit.
   */
  #carryOver(index, before) {
    this.#originals.delete(index);
    if (this.#typing.index === index) this.#typing.index = -1;
    const survives = (/** @type {Texts} */ texts) => {
      const old = texts.get(index);
      const text = old === undefined ? old : rebase(before, old, this.text(index));
      if (text === undefined) texts.delete(index);
      else texts.set(index, text);
      return texts.size > 0;
    };
    [this.#past, this.#future] = [this.#past.filter(survives), this.#future.filter(survives)];
  }
}
