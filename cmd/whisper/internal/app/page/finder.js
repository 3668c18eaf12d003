// Find and replace in the open transcript.

import { button, element, highlight, input, toast } from "./dom.js";
import { findAll, replaceAll } from "./model/matches.js";

/** @import { Editor } from "./editor.js" */
/** @import { Draft } from "./model/draft.js" */
/** @import { Stretch } from "./model/line.js" */
/** @import { Rows } from "./rows.js" */

// Only matches this near to the current one are marked, since a letter may match a hundred thousand times.
const marked = 200;

const bar = element("#find");
const [query, replacement, matchCase, wholeWords] = [input("#find-text"), input("#replace-text"), input("#find-case"), input("#find-whole")];
const [found, current] = [highlight("found"), highlight("current")];
current.priority = 2;

export class Finder {
  #draft;
  #rows;
  /** @type {Stretch[]} */
  #matches = [];
  #at = 0;
  #editable = false;
  /** Whether all were replaced, and neither the fields nor the text have changed since. */
  #spent = false;

  /**
   * Takes the page's find bar over from the last finder.
   * @param {Draft} draft
   * @param {Rows} rows
   * @param {Editor} editor
   */
  constructor(draft, rows, editor) {
    this.#draft = draft;
    this.#rows = rows;
    const close = () => {
      const match = this.#matches.at(this.#at);
      this.#close();
      editor.select(match ?? editor.selection);
    };
    bar.oninput = (event) => {
      this.refresh(true);
      if (event.target !== replacement) this.#goTo(0);
    };
    bar.onsubmit = (event) => {
      event.preventDefault();
      if (document.activeElement === replacement) this.#replaceOne();
      else this.#goTo(this.#at + 1);
    };
    bar.onkeydown = (event) => void (event.key === "Escape" && close());
    button("#find-previous").onclick = () => this.#goTo(this.#at - 1);
    button("#replace").onclick = () => this.#replaceOne();
    button("#replace-all").onclick = () => this.#replaceAll();
    button("#close-find").onclick = close;
    this.#close();
  }

  /** @param {boolean} editable */
  set editable(editable) {
    this.#editable = editable;
    replacement.disabled = button("#replace").disabled = button("#replace-all").disabled = !editable;
  }

  /**
   * @param {string} [text] What to look for in any case and place, instead of what was last looked for.
   * @returns {Stretch | undefined} The first match.
   */
  open(text) {
    bar.hidden = false;
    if (text) [query.value, matchCase.checked, wholeWords.checked] = [text.replace(/\s+/g, " "), false, false];
    query.select();
    query.focus();
    this.refresh(true);
    this.#goTo(0);
    return this.#matches.at(0);
  }

  #close() {
    bar.hidden = true;
    this.refresh(true);
  }

  /**
   * Looks again, after the text or the fields have changed.
   * @param {boolean} byUser
   */
  refresh(byUser) {
    this.#spent &&= !byUser;
    if (bar.hidden && this.#matches.length + found.size + current.size === 0) return;
    this.#matches = bar.hidden ? [] : findAll(this.#draft.lines, query.value, { matchCase: matchCase.checked, wholeWords: wholeWords.checked });
    this.#at = Math.max(0, Math.min(this.#at, this.#matches.length - 1));
    this.#mark();
  }

  #mark() {
    found.clear();
    current.clear();
    for (const match of this.#matches.slice(Math.max(0, this.#at - marked), this.#at + marked)) {
      (match === this.#matches[this.#at] ? current : found).add(this.#rows.range(match));
    }
    const count = this.#matches.length;
    element("#find-count").textContent = query.value && (count > 0 ? `${this.#at + 1} of ${count}` : "None");
  }

  /** @param {number} at Wraps around. */
  #goTo(at) {
    if (this.#matches.length === 0) return;
    this.#at = (at + this.#matches.length) % this.#matches.length;
    this.#mark();
    this.#rows.reveal(this.#matches[this.#at].from.line);
  }

  /** Replaces the current match, and goes to the first one after what it put there. */
  #replaceOne() {
    const done = this.#matches.at(this.#at);
    if (!done || !this.#editable) return;
    this.#draft.changeInTurn(replaceAll(this.#draft.lines, [done], replacement.value));
    const { line, offset } = done.from;
    this.#goTo(Math.max(0, this.#matches.findIndex(({ from }) => from.line > line || (from.line === line && from.offset >= offset + replacement.value.length))));
  }

  /** A second press does nothing, for the replacement may hold what was looked for. */
  #replaceAll() {
    if (this.#spent) return;
    const { length } = this.#matches;
    this.#draft.changeInTurn(replaceAll(this.#draft.lines, this.#matches, replacement.value));
    this.#spent = true;
    toast(`Replaced ${length}`);
  }
}
