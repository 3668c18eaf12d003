// Lights the word that is spoken, and keeps it in view.

import { element, highlight } from "./dom.js";
import { spokenAt } from "./model/line.js";

/** @import { Draft } from "./model/draft.js" */
/** @import { Word } from "./model/line.js" */
/** @import { Rows } from "./rows.js" */

// The text stays where it is for this many milliseconds after the user has scrolled or typed in it.
const userPriority = 4000;

const scroller = element("#scroller");
const spoken = highlight("spoken");
spoken.priority = 1;

export class Follower {
  #draft;
  #rows;
  #time = -1;
  /** @type {Word | undefined} */
  #lit;
  /** @type {HTMLElement | undefined} */
  #playing;
  #touched = -Infinity;

  /**
   * @param {Draft} draft
   * @param {Rows} rows
   */
  constructor(draft, rows) {
    this.#draft = draft;
    this.#rows = rows;
    spoken.clear();
    const touch = () => void (this.#touched = performance.now());
    scroller.onwheel = scroller.ontouchmove = scroller.onbeforeinput = touch;
    scroller.onkeydown = (event) => void (/^(Arrow|Page|Home|End)/.test(event.key) && touch());
    // A press on the scroll bar is one on the scroller itself, and a drag selects.
    scroller.onpointerdown = (event) => void (event.target === scroller && touch());
    scroller.onpointermove = (event) => void (event.buttons && touch());
    scroller.onclick = (event) => void (event.target !== scroller && getSelection()?.isCollapsed && (this.#touched = -Infinity));
  }

  /** @returns {boolean} Whether text that arrives should scroll into view. */
  get awaitsText() {
    return !this.#playing && (this.#touched < 0 || scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80);
  }

  /** Lights the word again, after the text has changed. */
  refresh() {
    this.#lit = undefined;
    spoken.clear();
    this.#mark();
  }

  /** @param {number} seconds */
  light(seconds) {
    const before = this.#playing;
    this.#time = seconds;
    const line = this.#mark();
    if (line >= 0 && this.#playing !== before && performance.now() - this.#touched > userPriority) this.#rows.reveal(line);
  }

  /** @returns {number} The line that is spoken, or -1. */
  #mark() {
    const { line, located } = spokenAt(this.#draft.lines, this.#time);
    if (located?.word !== this.#lit) {
      this.#lit = located?.word;
      spoken.clear();
      if (located?.intact) spoken.add(this.#rows.range({ from: { line, offset: located.from }, to: { line, offset: located.to } }));
    }
    const row = line < 0 ? undefined : this.#rows.elementAt(line);
    if (row !== this.#playing) {
      this.#playing?.classList.remove("playing");
      row?.classList.add("playing");
      this.#playing = row;
    }
    return line;
  }
}
