// Find and replace in the open transcript.

import { button, element, highlight, input, toast } from "./dom.js";

/** @import { Draft } from "./draft.js" */
/** @import { Editor } from "./editor.js" */

/** @typedef {{index: number, from: number, to: number}} Match */

// Only matches this near to the current one are marked, since a letter may match a hundred thousand times.
const marked = 500;

const bar = element("#find");
const [query, replacement, matchCase] = [input("#find-text"), input("#replace-text"), input("#find-case")];
const [found, current] = [highlight("found"), highlight("current")];
current.priority = 2;

export class Finder {
  #draft;
  #editor;
  /** @type {Match[]} */
  #matches = [];
  #at = 0;

  /**
   * Takes the page's find bar over from the last finder.
   * @param {Draft} draft
   * @param {Editor} editor
   */
  constructor(draft, editor) {
    this.#draft = draft;
    this.#editor = editor;
    query.oninput = matchCase.onchange = () => {
      this.refresh();
      this.#goTo(0);
    };
    bar.onsubmit = (event) => {
      event.preventDefault();
      if (document.activeElement === replacement) this.#replaceOne();
      else this.#goTo(this.#at + 1);
    };
    bar.onkeydown = (event) => {
      if (event.key === "Escape") this.close();
    };
    button("#find-previous").onclick = () => this.#goTo(this.#at - 1);
    button("#replace").onclick = () => this.#replaceOne();
    button("#replace-all").onclick = () => toast(`Replaced ${this.#replace(this.#matches)}`);
    button("#close-find").onclick = () => this.close();
    this.close();
  }

  /** @param {boolean} editable */
  set editable(editable) {
    replacement.disabled = button("#replace").disabled = button("#replace-all").disabled = !editable;
  }

  /** @param {string} [text] What to look for, in place of what was last looked for. */
  open(text) {
    bar.hidden = false;
    query.value = text ?? query.value;
    query.select();
    query.focus();
    this.refresh();
    this.#goTo(0);
    return this.#matches.at(0);
  }

  close() {
    bar.hidden = true;
    this.refresh();
  }

  /** Looks again, after the text has changed. */
  refresh() {
    this.#matches = [];
    if (!bar.hidden && query.value) {
      const pattern = new RegExp(query.value.normalize().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), matchCase.checked ? "gu" : "giu");
      this.#draft.segments.forEach((_, index) => {
        for (const match of this.#draft.text(index).matchAll(pattern)) {
          this.#matches.push({ index, from: match.index, to: match.index + match[0].length });
        }
      });
    }
    this.#at = Math.max(0, Math.min(this.#at, this.#matches.length - 1));
    this.#mark();
  }

  #mark() {
    found.clear();
    current.clear();
    for (const match of this.#matches.slice(Math.max(0, this.#at - marked), this.#at + marked)) {
      (match === this.#matches[this.#at] ? current : found).add(this.#editor.range(match.index, match.from, match.to));
    }
    const count = this.#matches.length;
    element("#find-count").textContent = query.value && (count > 0 ? `${this.#at + 1} of ${count}` : "None");
  }

  /** @param {number} at Wraps around. */
  #goTo(at) {
    if (this.#matches.length === 0) return;
    this.#at = (at + this.#matches.length) % this.#matches.length;
    this.#mark();
    this.#editor.reveal(this.#matches[this.#at].index);
  }

  /** Replaces the current match, and goes to the first one after what it put there. */
  #replaceOne() {
    const done = this.#matches.at(this.#at);
    if (!done) return;
    this.#replace([done]);
    const end = done.from + replacement.value.length;
    this.#goTo(Math.max(0, this.#matches.findIndex(({ index, from }) => index > done.index || (index === done.index && from >= end))));
  }

  /**
   * @param {Match[]} matches
   * @returns {number} How many they were.
   */
  #replace(matches) {
    /** @type {Map<number, string>} */
    const texts = new Map();
    for (const { index, from, to } of matches.toReversed()) {
      const text = texts.get(index) ?? this.#draft.text(index);
      texts.set(index, text.slice(0, from) + replacement.value + text.slice(to));
    }
    if (texts.size > 0) this.#draft.change(texts);
    return matches.length;
  }
}
