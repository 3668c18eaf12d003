// The transcript on the page: a row for each segment, with its words marked and editable.

import { element, highlight, template } from "./dom.js";
import { clock } from "./wording.js";

/** @import { Word } from "./api.js" */
/** @import { Draft } from "./draft.js" */

const doubtfulBelow = 0.4;
// A pause of this many seconds starts a paragraph.
const paragraphPause = 1.5;
// The text stops following the player for this many milliseconds after the reader has scrolled.
const readerPriority = 4000;
// Rows are grouped in sheets, and only the sheets near the view are laid out and marked.
const sheetRows = 40;

const [rows, scroller] = [element("#rows"), element("#scroller")];
const newRow = template("#row-template");
const [doubtful, spoken] = [highlight("doubtful"), highlight("spoken")];
spoken.priority = 1;

export class Editor {
  #draft;
  /** @type {{row: HTMLElement, field: HTMLElement, marks: StaticRange[]}[]} */
  #rows = [];
  /** @type {boolean[]} By sheet. */
  #inView = [];
  #editable = false;
  #time = -1;
  /** @type {Word | undefined} */
  #lit;
  #playing = -1;
  #scrolled = -Infinity;

  /**
   * Takes the page's rows over from the last editor.
   * @param {Draft} draft
   * @param {(seconds: number) => void} seek
   */
  constructor(draft, seek) {
    this.#draft = draft;
    rows.replaceChildren();
    doubtful.clear();
    spoken.clear();
    rows.onclick = (event) => this.#seekTo(event, seek);
    rows.onkeydown = (event) => this.#onKey(event, seek);
    rows.oninput = (event) => {
      const index = this.#indexOf(event);
      draft.type(index, this.#rows[index].field.textContent.replace(/[\r\n\t]/g, " "));
    };
    scroller.onwheel = scroller.ontouchmove = scroller.onpointerdown = () => (this.#scrolled = performance.now());
  }

  /** @param {boolean} editable */
  set editable(editable) {
    if (editable === this.#editable) return;
    this.#editable = editable;
    for (const { field } of this.#rows) field.contentEditable = editable ? "plaintext-only" : "false";
  }

  /** Adds rows for the draft's new segments. While text arrives, a reader at the end stays there. */
  extend() {
    const { segments } = this.#draft;
    const atEnd = !this.#editable && (this.#scrolled < 0 || scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80);
    for (let index = this.#rows.length; index < segments.length; index++) {
      const [row, segment] = [newRow(), segments[index]];
      const field = element("p", row);
      row.dataset.index = String(index);
      row.classList.toggle("paragraph", index > 0 && segment.start - segments[index - 1].end >= paragraphPause);
      element("time", row).textContent = clock(segment.start);
      if (segment.doubtful) {
        row.classList.add("doubtful");
        row.title = `Doubtful: ${segment.doubtful}`;
      }
      if (this.#editable) field.contentEditable = "plaintext-only";
      this.#rows.push({ row, field, marks: [] });
      if (index % sheetRows === 0) this.#addSheet(index);
      rows.lastElementChild?.append(row);
      this.refresh(index);
    }
    if (atEnd && this.#playing < 0) scroller.scrollTop = scroller.scrollHeight;
  }

  /** @param {number} first The index of its first row. */
  #addSheet(first) {
    const sheet = rows.appendChild(document.createElement("div"));
    sheet.addEventListener("contentvisibilityautostatechange", (event) => {
      this.#inView[first / sheetRows] = !(/** @type {ContentVisibilityAutoStateChangeEvent} */ (event).skipped);
      for (let index = first; sheet.isConnected && index < first + sheet.childElementCount; index++) this.#markDoubts(index);
    });
  }

  /** @param {number} index A row to bring up to date with the draft. */
  refresh(index) {
    const row = this.#rows[index];
    const text = this.#draft.text(index);
    // Text that was just typed is left alone, and so is the caret in it.
    if (row.field.textContent !== text || row.field.firstChild?.textContent !== text) {
      const caret = row.field === document.activeElement ? caretIn(row.field) : -1;
      row.field.textContent = text;
      if (caret >= 0) getSelection()?.collapse(row.field.firstChild ?? row.field, Math.min(caret, text.length));
    }
    this.#markDoubts(index);
    if (index === this.#playing) {
      this.#lit = undefined;
      spoken.clear();
      this.light(this.#time);
    }
  }

  /** @param {number} index */
  #markDoubts(index) {
    const row = this.#rows[index];
    const words = this.#inView[Math.floor(index / sheetRows)] ? this.#words(index) : [];
    for (const mark of row.marks) doubtful.delete(mark);
    row.marks = words.filter(({ word }) => word.probability < doubtfulBelow).map(({ from, to }) => this.range(index, from, to));
    for (const mark of row.marks) doubtful.add(mark);
  }

  /**
   * @param {number} index
   * @param {number} from
   * @param {number} to
   * @returns {StaticRange} A stretch of a row's text.
   */
  range(index, from, to) {
    const { field } = this.#rows[index];
    const node = field.firstChild ?? field;
    return new StaticRange({ startContainer: node, startOffset: from, endContainer: node, endOffset: to });
  }

  /** @param {number} index A row to scroll to, unless it is well in view. */
  reveal(index) {
    const { row } = this.#rows[index];
    const [box, view] = [row.getBoundingClientRect(), scroller.getBoundingClientRect()];
    if (box.top < view.top || box.bottom > view.bottom - 40) row.scrollIntoView({ block: "center" });
  }

  /**
   * Lights the word that is spoken at a time.
   * @param {number} seconds
   */
  light(seconds) {
    // A media element may come to rest just short of the time that it was sent to.
    const now = (this.#time = seconds) + 0.005;
    const index = this.#draft.segments.findLastIndex((segment) => segment.start <= now);
    const current = index < 0 ? undefined : this.#words(index).findLast(({ word }) => word.start <= now && now < word.end + 0.5);
    if (current?.word !== this.#lit) {
      this.#lit = current?.word;
      spoken.clear();
      if (current) spoken.add(this.range(index, current.from, current.to));
    }
    if (index === this.#playing) return;
    this.#rows[this.#playing]?.row.classList.remove("playing");
    this.#rows[index]?.row.classList.add("playing");
    this.#playing = index;
    const busy = rows.contains(document.activeElement) || performance.now() - this.#scrolled < readerPriority;
    if (index >= 0 && !busy) this.reveal(index);
  }

  /**
   * @param {number} index
   * @returns {{word: Word, from: number, to: number}[]} The words that are in the row as they were last timed.
   */
  #words(index) {
    const text = this.#draft.text(index);
    let at = 0;
    return (this.#draft.segments[index].words ?? []).flatMap((word) => {
      const bare = word.word.trim();
      const from = text.indexOf(bare, at);
      if (from < 0) return [];
      at = from + bare.length;
      return [{ word, from, to: at }];
    });
  }

  /**
   * @param {Event} event
   * @returns {number} The row that it happened in, or -1.
   */
  #indexOf(event) {
    const row = /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest(".row"));
    return Number(row?.dataset.index ?? -1);
  }

  /**
   * Seeks to the word at the caret, or to the row if the event was beside its text.
   * @param {Event} event
   * @param {(seconds: number) => void} seek
   */
  #seekTo(event, seek) {
    const index = this.#indexOf(event);
    if (index < 0 || !getSelection()?.isCollapsed) return;
    const { field } = this.#rows[index];
    const caret = event.target === field ? caretIn(field) : 0;
    seek(this.timeAt(index, caret));
  }

  /**
   * @param {number} index
   * @param {number} offset
   * @returns {number} When the word there starts.
   */
  timeAt(index, offset) {
    return this.#words(index).findLast(({ from }) => from <= offset)?.word.start ?? this.#draft.segments[index].start;
  }

  /**
   * @param {KeyboardEvent} event
   * @param {(seconds: number) => void} seek
   */
  #onKey(event, seek) {
    if (event.isComposing || event.ctrlKey || event.metaKey) return;
    const index = this.#indexOf(event);
    const { field } = this.#rows[index];
    if (event.key === "Enter") {
      event.preventDefault();
      this.#seekTo(event, seek);
    } else if (event.key === "Escape") {
      field.blur();
    } else if ((event.key === "ArrowUp" || event.key === "ArrowDown") && !event.shiftKey) {
      const step = event.key === "ArrowUp" ? -1 : 1;
      if (!caretAtEdge(field, step)) return;
      event.preventDefault();
      this.#rows[index + step]?.field.focus();
    }
  }
}

/**
 * @param {HTMLElement} field
 * @returns {number} How many characters of the field are before the caret.
 */
function caretIn(field) {
  const selection = getSelection();
  if (!selection?.focusNode || !field.contains(selection.focusNode)) return 0;
  const before = new Range();
  before.setStart(field, 0);
  before.setEnd(selection.focusNode, selection.focusOffset);
  return before.toString().length;
}

/**
 * @param {HTMLElement} field
 * @param {number} step -1 for the first line, 1 for the last.
 * @returns {boolean} Whether the caret is on that line.
 */
function caretAtEdge(field, step) {
  const caret = getSelection()?.getRangeAt(0).getClientRects()[0];
  const box = field.getBoundingClientRect();
  return !caret || (step < 0 ? caret.top - box.top : box.bottom - caret.bottom) < caret.height;
}
