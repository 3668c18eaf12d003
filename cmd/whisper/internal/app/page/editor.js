// The rows as one text. The browser moves the caret and selects, and every change goes through the draft.

import { element } from "./dom.js";
import { inserting, newLine, removeLines } from "./model/changes.js";
import { textOf, timeAt } from "./model/line.js";
import { Typist } from "./model/typist.js";

/** @import { Outcome } from "./model/changes.js" */
/** @import { Draft, Step } from "./model/draft.js" */
/** @import { Stretch } from "./model/line.js" */
/** @import { Player } from "./player.js" */
/** @import { Rows } from "./rows.js" */

const [host, scroller] = [element("#rows"), element("#scroller")];

/** @type {(text: string) => string[]} */
const linesOf = (text) => text.normalize().split(/\s*[\r\n\u2028\u2029]\s*/).map((line) => line.replace(/\p{Cc}/gu, " "));

export class Editor {
  /** Is called when the selection has moved. */
  onSelect = () => {};

  #draft;
  #rows;
  #player;
  /** @type {Stretch | undefined} */
  #selection;

  /**
   * @param {Draft} draft
   * @param {Rows} rows
   * @param {Player} player
   * @param {AbortSignal} signal Ends it.
   */
  constructor(draft, rows, player, signal) {
    this.#draft = draft;
    this.typist = new Typist(draft);
    this.#rows = rows;
    this.#player = player;
    host.onbeforeinput = (event) => this.#onInput(event);
    host.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || this.#takeWritten();
    host.oncopy = host.oncut = (event) => this.#copy(event);
    host.ondragstart = () => false;
    host.onclick = () => void (getSelection()?.isCollapsed && this.seekToCaret());
    host.onkeydown = (event) => this.#onKey(event);
    document.addEventListener("selectionchange", () => host.contains(getSelection()?.focusNode ?? null) && this.onSelect(), { signal });
    host.addEventListener("compositionstart", () => {
      const { selection } = this;
      // Left to itself, the browser would join the rows.
      if (selection && selection.from.line !== selection.to.line) this.type([""]);
      else if (selection) this.#makeRoom(selection);
      if (this.selection) this.#rows.composing = this.#rows.elementAt(this.selection.from.line);
    }, { signal });
    host.addEventListener("compositionend", () => this.#takeWritten(), { signal });
  }

  /** @param {boolean} editable */
  set editable(editable) {
    host.contentEditable = String(editable);
    host.ariaReadOnly = String(!editable);
  }

  /** @returns {Stretch | undefined} What is selected in the text, or last was. */
  get selection() {
    const selection = getSelection();
    const now = selection?.rangeCount ? this.#rows.stretchOf(selection.getRangeAt(0)) : undefined;
    return (this.#selection = this.#clamp(now ?? this.#selection));
  }

  /**
   * @param {Stretch | undefined} stretch
   * @returns {Stretch | undefined} The nearest that is in the lines as they are now.
   */
  #clamp(stretch) {
    const { lines } = this.#draft;
    if (!stretch || lines.length === 0) return undefined;
    const [from, to] = [stretch.from, stretch.to].map((place) => {
      const line = Math.min(place.line, lines.length - 1);
      return { line, offset: Math.min(place.offset, lines[line].text.length) };
    });
    return { from, to };
  }

  /** @returns {[number, number]} The first and the last line that are selected, or none between them. */
  get selectedLines() {
    const { from, to } = this.selection ?? { from: { line: 0 }, to: { line: -1, offset: 1 } };
    return [from.line, to.line > from.line && to.offset === 0 ? to.line - 1 : to.line];
  }

  /** @param {Stretch | undefined} wanted Is selected, with the focus, and scrolled to. */
  select(wanted) {
    const stretch = (this.#selection = this.#clamp(wanted));
    if (!stretch) return;
    const { startContainer, startOffset, endContainer, endOffset } = this.#rows.range(stretch);
    getSelection()?.setBaseAndExtent(startContainer, startOffset, endContainer, endOffset);
    if (document.activeElement !== host) host.focus({ preventScroll: true });
    this.onSelect();
    const [row, view] = [this.#rows.elementAt(stretch.to.line), scroller.getBoundingClientRect()];
    const box = row.getBoundingClientRect();
    if (box.bottom < view.top || box.top > view.bottom) row.scrollIntoView({ block: "center" });
    else if ((box.top < view.top || box.bottom > view.bottom) && box.height < view.height / 2) row.scrollIntoView({ block: "nearest" });
  }

  seekToCaret() {
    const caret = this.selection?.from;
    if (caret) this.#player.seek(timeAt(this.#draft.lines[caret.line], caret.offset));
  }

  /**
   * @param {string[]} texts Each after the first starts a line.
   * @param {Stretch | undefined} [stretch] What they replace.
   * @param {boolean} [typed] Whether it is a keystroke.
   */
  type(texts, stretch = this.selection, typed = true) {
    if (!stretch) return;
    const caret = this.typist.type(texts, stretch, { selection: this.selection, typed, playhead: this.#player.position });
    this.select({ from: caret, to: caret });
  }

  /** @param {Stretch} selection Where an input method is about to write. */
  #makeRoom(selection) {
    const { lastStep } = this.#draft;
    const room = this.typist.makeRoom(selection);
    if (this.#draft.lastStep !== lastStep) this.select(room);
  }

  /** Adds an empty line below the selection. */
  addLine() {
    const { lines } = this.#draft;
    const line = this.selection?.to.line ?? lines.length - 1;
    const [end, start] = [{ line, offset: lines[line]?.text.length }, this.#player.position];
    if (line >= 0) this.type(["", ""], { from: end, to: end });
    else this.#carryOut({ changes: inserting([newLine(undefined, { start, end: start })], undefined), caret: { line: 0, offset: 0 } });
  }

  deleteLines() {
    if (this.selection) this.#carryOut(removeLines(this.#draft.lines, ...this.selectedLines));
  }

  /** @param {Step | undefined} step One that undo or redo has taken. */
  show(step) {
    const changed = step?.changes.map(({ key }) => this.#draft.indexOf(key)).find((index) => index >= 0);
    if (step?.selection) this.select(step.selection);
    else if (changed !== undefined) this.#rows.reveal(changed);
  }

  /** @param {Outcome} outcome */
  #carryOut({ changes, caret }) {
    this.#draft.change(changes, { selection: this.selection, caret });
    this.select({ from: caret, to: caret });
  }

  /** @param {InputEvent} event */
  #onInput(event) {
    const { inputType: kind } = event;
    if (!event.cancelable || kind.startsWith("history")) return;
    event.preventDefault();
    const stretch = this.#rows.stretchOf(event.getTargetRanges()[0]) ?? this.selection;
    if (kind === "insertParagraph") this.type(["", ""], stretch);
    else if (kind === "insertLineBreak") this.#breakRow(stretch);
    else if (kind.startsWith("insert")) this.type(linesOf(event.data ?? event.dataTransfer?.getData("text/plain") ?? ""), stretch, kind === "insertText");
    else if (kind.startsWith("delete") && stretch) this.type([""], this.#deleted(stretch, kind.endsWith("Backward")));
  }

  /**
   * @param {Stretch} target What the browser would delete.
   * @param {boolean} backward
   * @returns {Stretch | undefined} The same, but for a caret at a line's edge, where it is the break.
   */
  #deleted(target, backward) {
    const [{ lines }, { from, to } = target] = [this.#draft, this.selection];
    if (from.line !== to.line || from.offset !== to.offset || from.offset !== (backward ? 0 : lines[from.line].text.length)) return target;
    const line = backward ? from.line - 1 : from.line;
    if (line >= 0 && line + 1 < lines.length) return { from: { line, offset: lines[line].text.length }, to: { line: line + 1, offset: 0 } };
    return { from, to };
  }

  /** @param {Stretch | undefined} stretch Gets a line break for subtitles, in place of the spaces around it. */
  #breakRow(stretch) {
    if (!stretch) return;
    const [{ lines }, { from, to }] = [this.#draft, stretch];
    const rest = lines[to.line].text.slice(to.offset).replace(/^ +/, "");
    const start = { line: from.line, offset: lines[from.line].text.slice(0, from.offset).replace(/ +$/, "").length };
    this.type(["\n"], { from: start, to: { line: to.line, offset: lines[to.line].text.length - rest.length } });
  }

  /** Takes in what the browser has written by itself, as it does for an input method. */
  #takeWritten() {
    const now = getSelection();
    const caret = now?.rangeCount ? this.#rows.stretchOf(now.getRangeAt(0))?.to : undefined;
    this.#rows.composing = undefined;
    if (!caret) return;
    const [{ key, text }, written] = [this.#draft.lines[caret.line], this.#rows.reclaim(caret.line)];
    if (written !== text) this.#draft.change([{ key, patch: { text: written } }], { caret, typed: true });
    this.select({ from: caret, to: caret });
  }

  /** @param {ClipboardEvent} event */
  #copy(event) {
    const { selection } = this;
    if (!selection || getSelection()?.isCollapsed) return;
    event.preventDefault();
    event.clipboardData?.setData("text/plain", textOf(this.#draft.lines, selection));
    if (event.type === "cut" && host.isContentEditable) this.type([""], selection, false);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key === "Escape" && !event.isComposing) host.blur();
    // The browser's own way to either end stops at the last sheet that it has laid out.
    const step = (event.ctrlKey && { Home: -1, End: 1 }[event.key]) || (event.metaKey && { ArrowUp: -1, ArrowDown: 1 }[event.key]);
    if (!step || this.#draft.lines.length === 0) return;
    event.preventDefault();
    const place = step < 0 ? { line: 0, offset: 0 } : { line: this.#draft.lines.length - 1, offset: Infinity };
    const { endContainer, endOffset } = this.#rows.range({ from: place, to: place });
    getSelection()?.[event.shiftKey ? "extend" : "collapse"](endContainer, endOffset);
    this.#rows.reveal(place.line);
  }
}
