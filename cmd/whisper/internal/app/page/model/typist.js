// Typing and pasting, which may depend on what the user did just before.

import { inserting, newLine, replace } from "./changes.js";
import { overwrite } from "./overwrite.js";

/** @import { Span } from "./doubts.js" */
/** @import { Draft, Step } from "./draft.js" */
/** @import { Place, Stretch } from "./line.js" */

/** @type {(place: Place) => Stretch} */
const at = (place) => ({ from: place, to: place });

export class Typist {
  #draft;
  /**
   * It holds until the next step of the history, at that caret: the lines that were deleted there,
   * the space that a split dropped after it, or the speech without words that it stands for.
   * @type {{step?: Step, caret: Place, deleted?: Stretch, space?: boolean, speech?: Span} | undefined}
   */
  #before;

  /** @param {Draft} draft */
  constructor(draft) {
    this.#draft = draft;
  }

  /**
   * @param {Place} caret
   * @param {Span} speech What is typed there next are its words.
   */
  expect(caret, speech) {
    this.#before = { step: this.#draft.lastStep, caret, speech };
  }

  /** @param {Stretch} stretch */
  #recall({ from, to }) {
    const before = this.#before;
    const same = [from, to].every(({ line, offset }) => line === before?.caret.line && offset === before.caret.offset);
    return same && before?.step === this.#draft.lastStep ? before : undefined;
  }

  /**
   * Makes the line or the space that text needs there.
   * @param {Stretch} stretch
   * @returns {Stretch} Where the text goes.
   */
  makeRoom(stretch) {
    const [{ space, speech } = {}, { lines }, { from }] = [this.#recall(stretch), this.#draft, stretch];
    if (!space && !speech) return stretch;
    this.#before = undefined;
    const line = lines[from.line];
    if (speech && (from.offset === 0 || from.offset === line.text.length)) {
      const index = line.start <= speech.start ? from.line + 1 : from.line;
      const added = newLine(line, { start: speech.start, end: speech.start, speaker: speech.speaker ?? line.speaker });
      const caret = { line: index, offset: 0 };
      this.#draft.change(inserting([added], lines[index - 1]), { selection: stretch, caret });
      return at(caret);
    }
    const { changes, caret } = replace(lines, stretch, [speech ? line.lead : " "]);
    this.#draft.change(changes, { selection: stretch, caret, typed: true });
    return speech ? at(caret) : stretch;
  }

  /**
   * @param {string[]} texts Each after the first starts a line.
   * @param {Stretch} stretch What they replace.
   * @param {{selection?: Stretch, typed?: boolean, playhead?: number}} [how] What was selected, and whether it is a keystroke.
   * @returns {Place} The caret.
   */
  type(texts, stretch, { selection, typed, playhead } = {}) {
    const [draft, { deleted, speech } = {}] = [this.#draft, this.#recall(stretch)];
    const [written, several] = [texts.some((text) => text.trim()), texts.length > 1];
    if (deleted && written && several) {
      draft.undo();
      selection = stretch = deleted;
    } else if (written || (speech && several)) {
      const room = this.makeRoom(stretch);
      if (!written && room.from.offset === 0) return room.from;
      if (room !== stretch) selection = stretch = room;
    }
    const across = stretch.from.line < stretch.to.line;
    const space = several && !texts.at(-1) && /^\s+\S/.test(draft.lines[stretch.to.line].text.slice(stretch.to.offset));
    const { changes, caret } = across && written && several ? overwrite(draft.lines, stretch, texts) : replace(draft.lines, stretch, texts, playhead);
    draft.change(changes, { selection, caret, typed });
    this.#before = {
      step: draft.lastStep, caret, space: space && !/^\s/.test(draft.lines[caret.line].text),
      deleted: across && !written && !several ? stretch : undefined,
    };
    return caret;
  }
}
