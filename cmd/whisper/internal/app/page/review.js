// Goes from one place that is worth checking to the next, and plays it.

import { button, element, toast } from "./dom.js";
import { doubtsOf } from "./model/doubts.js";
import { timeAt } from "./model/line.js";

/** @import { Editor } from "./editor.js" */
/** @import { Span } from "./model/doubts.js" */
/** @import { Draft } from "./model/draft.js" */
/** @import { Player } from "./player.js" */

// Seconds that are played before and after a place.
const [runUp, runOut] = [1, 0.5];

export class Review {
  /** @type {Span[]} */
  leftOut = [];

  #draft;
  #editor;
  #player;
  /** Where the last place starts, and the selection that it made. */
  #last = { start: -1, selection: "" };

  /**
   * @param {Draft} draft
   * @param {Editor} editor
   * @param {Player} player
   */
  constructor(draft, editor, player) {
    this.#draft = draft;
    this.#editor = editor;
    this.#player = player;
    button("#next-doubt").onclick = () => this.go(1);
  }

  count() {
    const { length } = doubtsOf(this.#draft.lines, this.leftOut);
    element("#next-doubt span").textContent = length > 0 ? `${length} to check` : "Nothing to check";
    button("#next-doubt").disabled = length === 0;
  }

  /** @param {number} step 1 for the next place after the caret, or -1 for the one before. It wraps around. */
  go(step) {
    const [doubts, { selection }] = [doubtsOf(this.#draft.lines, this.leftOut), this.#editor];
    const moved = selection && JSON.stringify(selection) !== this.#last.selection;
    const now = moved ? timeAt(this.#draft.lines[selection.from.line], selection.from.offset) : this.#last.start;
    const doubt = step > 0 ? (doubts.find(({ start }) => start > now) ?? doubts.at(0)) : (doubts.findLast(({ start }) => start < now) ?? doubts.at(-1));
    if (!doubt || doubt.why) toast(doubt?.why ?? "Nothing is left to check");
    if (!doubt) return;
    this.#editor.select(doubt.stretch);
    if (doubt.stretch && doubt.speech) this.#editor.typist.expect(doubt.stretch.from, doubt.speech);
    this.#last = { start: doubt.start, selection: JSON.stringify(this.#editor.selection) };
    this.#player.playSpan(doubt.start - runUp, doubt.end + runOut);
  }
}
