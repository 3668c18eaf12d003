// The draft on the page: a row for each line, and the way between places in the two.

import { element, highlight } from "./dom.js";
import { isDoubtful } from "./model/doubts.js";
import { locate } from "./model/line.js";
import { clock } from "./wording.js";

/** @import { Draft } from "./model/draft.js" */
/** @import { Line, Place, Stretch } from "./model/line.js" */

/** @typedef {{element: HTMLElement, text: Text, line: Line, previous: Line | undefined, marks: StaticRange[]}} Row */

// A pause of this many seconds starts a paragraph.
const paragraphPause = 1.5;
// Rows are grouped in sheets, and only the sheets near the view are laid out and marked.
// Each frame costs a little for every sheet, unless its whole volume is out of view.
const [sheetRows, volumeSheets] = [12, 12];

const [host, scroller] = [element("#rows"), element("#scroller")];
const doubtful = highlight("doubtful");

export class Rows {
  /** @type {HTMLElement | undefined} The row in which an input method is writing, which must be left alone. */
  composing;

  #draft;
  #colourOf;
  /** @type {Map<number, Row>} By key. */
  #rows = new Map();
  /** @type {WeakMap<Node, Row>} */
  #byElement = new WeakMap();
  /** @type {WeakSet<Node>} */
  #inView = new WeakSet();
  /** The browser paints every mark again after each keystroke, so there are as few as can be. */
  #watcher = new IntersectionObserver((entries) => {
    for (const { target: sheet, isIntersecting } of entries) {
      this.#inView[isIntersecting ? "add" : "delete"](sheet);
      for (const child of sheet.isConnected ? sheet.children : []) this.#markDoubts(/** @type {Row} */ (this.#byElement.get(child)));
    }
  }, { root: scroller, rootMargin: "100px" });

  /**
   * Takes the page's rows over from the last item.
   * @param {Draft} draft
   * @param {(speaker: string) => string} colourOf
   * @param {AbortSignal} signal Ends it.
   */
  constructor(draft, colourOf, signal) {
    signal.addEventListener("abort", () => this.#watcher.disconnect());
    this.#draft = draft;
    this.#colourOf = colourOf;
    host.replaceChildren();
    doubtful.clear();
  }

  /** Brings the rows up to date with the draft. */
  render() {
    const { lines } = this.#draft;
    /** @type {Row | undefined} */
    let above;
    for (const line of lines) {
      const known = this.#rows.get(line.key);
      const row = known ?? this.#add(line, above?.element);
      if (!known || row.line !== line || row.previous !== above?.line) this.#fill(row, line, above?.line);
      above = row;
    }
    if (this.#rows.size === lines.length) return;
    const keys = new Set(lines.map(({ key }) => key));
    for (const [key, { element, marks }] of this.#rows) {
      if (keys.has(key)) continue;
      this.#rows.delete(key);
      for (const mark of marks) doubtful.delete(mark);
      let emptied = element;
      while (emptied.parentElement !== host && emptied.parentElement?.childElementCount === 1) emptied = emptied.parentElement;
      emptied.remove();
    }
  }

  /**
   * @param {Line} line
   * @param {HTMLElement | undefined} above
   * @returns {Row}
   */
  #add(line, above) {
    const row = { element: document.createElement("p"), text: new Text(), line, previous: undefined, marks: [] };
    row.element.className = "row";
    // The break gives an empty row, and an empty last line, a place for the caret.
    row.element.append(row.text, document.createElement("br"));
    const [sheet, volume] = [above?.parentElement, above?.parentElement?.parentElement];
    if (!above || !sheet || !volume) host.prepend(group(this.#newSheet(row.element)));
    else if (above.nextSibling || sheet.childElementCount < sheetRows) above.after(row.element);
    else if (sheet.nextSibling || volume.childElementCount < volumeSheets) sheet.after(this.#newSheet(row.element));
    else volume.after(group(this.#newSheet(row.element)));
    this.#rows.set(line.key, row);
    this.#byElement.set(row.element, row);
    return row;
  }

  /**
   * @param {HTMLElement} first
   * @returns {HTMLElement}
   */
  #newSheet(first) {
    const sheet = group(first);
    this.#watcher.observe(sheet);
    return sheet;
  }

  /**
   * @param {Row} row
   * @param {Line} line
   * @param {Line | undefined} previous
   */
  #fill(row, line, previous) {
    const { element, text } = Object.assign(row, { line, previous });
    if (element === this.composing) return;
    if (text.data !== line.text) rewrite(text, line.text);
    const named = line.speaker !== (previous?.speaker ?? "");
    const attributes = {
      dir: "auto",
      title: line.doubtful ? `Doubtful: ${line.doubtful}` : undefined,
      "data-time": clock(line.start),
      "data-speaker": named ? line.speaker || "No speaker" : undefined,
      "data-colour": line.speaker ? this.#colourOf(line.speaker) : undefined,
      "data-paragraph": previous && line.start - previous.end >= paragraphPause ? "" : undefined,
      "data-own": line.break || line.fixed ? "" : undefined,
    };
    for (const [name, value] of Object.entries(attributes)) {
      if (value === undefined) element.removeAttribute(name);
      else if (element.getAttribute(name) !== value) element.setAttribute(name, value);
    }
    this.#markDoubts(row);
  }

  /** @param {Row} row */
  #markDoubts(row) {
    const words = this.#inView.has(row.element.parentNode ?? host) ? locate(row.line) : [];
    for (const mark of row.marks) doubtful.delete(mark);
    row.marks = words
      .filter(({ word, intact }) => intact && isDoubtful(word))
      .map(({ from, to }) => new StaticRange({ startContainer: row.text, startOffset: from, endContainer: row.text, endOffset: to }));
    for (const mark of row.marks) doubtful.add(mark);
  }

  /**
   * Puts a row back in order after the browser has written in it.
   * @param {number} index
   * @returns {string} What the browser made it say.
   */
  reclaim(index) {
    const row = this.#at(index);
    const written = row.element.textContent;
    row.text.data = row.line.text;
    row.element.replaceChildren(row.text, document.createElement("br"));
    return written;
  }

  /** @type {(index: number) => Row} */
  #at = (index) => /** @type {Row} */ (this.#rows.get(this.#draft.lines[index].key));

  /** @type {(index: number) => HTMLElement} */
  elementAt = (index) => this.#at(index).element;

  /**
   * @param {Stretch} stretch
   * @returns {StaticRange}
   */
  range({ from, to }) {
    const [first, last] = [this.#at(from.line).text, this.#at(to.line).text];
    return new StaticRange({ startContainer: first, startOffset: Math.min(from.offset, first.length), endContainer: last, endOffset: Math.min(to.offset, last.length) });
  }

  /**
   * @param {AbstractRange | undefined} range
   * @returns {Stretch | undefined} Unless it is outside the text.
   */
  stretchOf(range) {
    const [from, to] = range ? [this.#placeOf(range.startContainer, range.startOffset), this.#placeOf(range.endContainer, range.endOffset)] : [];
    return from && to && { from, to };
  }

  /**
   * @param {Node} node
   * @param {number} offset
   * @returns {Place | undefined}
   */
  #placeOf(node, offset) {
    if (!host.contains(node) || !node.hasChildNodes() && node === host) return undefined;
    const element = (node instanceof Element ? node : node.parentElement)?.closest(".row");
    if (!element) {
      const inner = node.childNodes[Math.min(offset, node.childNodes.length - 1)];
      return this.#placeOf(inner, offset < node.childNodes.length ? 0 : inner.childNodes.length);
    }
    const row = /** @type {Row} */ (this.#byElement.get(element));
    const line = this.#draft.indexOf(row.line.key);
    if (node === row.text) return { line, offset };
    const before = new Range();
    before.setStart(element, 0);
    before.setEnd(node, offset);
    return { line, offset: before.toString().length };
  }

  /** @param {number} index A row to scroll to, unless it is well in view. */
  reveal(index) {
    const { element } = this.#at(index);
    const [box, view] = [element.getBoundingClientRect(), scroller.getBoundingClientRect()];
    if (box.top < view.top || box.bottom > view.bottom - 20) element.scrollIntoView({ block: "center" });
  }
}

/**
 * @param {HTMLElement} first
 * @returns {HTMLElement}
 */
function group(first) {
  const parent = document.createElement("div");
  parent.append(first);
  return parent;
}

/**
 * Changes only what differs, so that a caret in the rest stays with its word.
 * @param {Text} node
 * @param {string} text
 */
function rewrite(node, text) {
  const { data } = node;
  const shared = Math.min(data.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shared && data[head] === text[head]) head++;
  while (head + tail < shared && data.at(-1 - tail) === text.at(-1 - tail)) tail++;
  node.replaceData(head, data.length - head - tail, text.slice(head, text.length - tail));
}
