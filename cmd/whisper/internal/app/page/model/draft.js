// A transcript while it is edited, and its history.

import { Ledger } from "./ledger.js";
import { fromStored, trusted } from "./line.js";
import { rebase } from "./rebase.js";

/** @import { Change } from "./changes.js" */
/** @import { Line, Place, Stored, Stretch } from "./line.js" */

/**
 * @typedef {object} Step Of the history.
 * @property {Change[]} changes
 * @property {Stretch} [selection] What is selected once they are made.
 * @property {Stretch} [left] What is selected once they are taken back.
 */

// Typing in one line is one step of the history until it pauses for this long.
const typingPause = 1500;

export class Draft {
  /** @type {Line[]} Only the draft changes them. */
  lines = [];
  ledger = new Ledger();
  /** @type {(own: boolean, typed?: boolean) => void} Is called after the user, or else the app, has changed lines. */
  onChange = () => {};

  /** @type {Step[]} */
  #past = [];
  /** @type {Step[]} */
  #future = [];
  #typing = { key: -1, at: 0 };
  /** The index that was last looked for. The next is mostly beside it. */
  #near = 0;

  get canUndo() {
    return this.#past.length > 0;
  }

  get lastStep() {
    return this.#past.at(-1);
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /**
   * @param {number} key
   * @returns {number} Its line's index, or -1.
   */
  indexOf(key) {
    const near = [0, 1, -1].map((step) => this.#near + step).find((index) => this.lines[index]?.key === key);
    return (this.#near = near ?? this.lines.findIndex((line) => line.key === key));
  }

  /**
   * @param {number} from An index.
   * @param {Stored[]} stored The lines from there on, before any is edited.
   */
  load(from, stored) {
    this.lines = this.lines.slice(0, from).concat(stored.map((line) => fromStored(line)));
    this.onChange(false);
  }

  /**
   * Makes changes as one step of the history.
   * @param {Change[]} changes
   * @param {{selection?: Stretch, caret?: Place, typed?: boolean}} [how] The selection before, the caret after, and whether it is a keystroke.
   */
  change(changes, { selection, caret, typed } = {}) {
    if (changes.length === 0) return;
    const key = typed && changes.length === 1 && changes[0].patch ? changes[0].key : -1;
    const continues = key >= 0 && key === this.#typing.key && Date.now() - this.#typing.at < typingPause;
    const [back, left] = [this.#apply(changes), caret && { from: caret, to: caret }];
    if (continues) this.#past[this.#past.length - 1].left = left;
    else this.#past.push({ changes: back, selection, left });
    [this.#future, this.#typing] = [[], { key, at: Date.now() }];
    this.onChange(true, key >= 0);
  }

  /**
   * Makes one step of several lists of changes, each of which depends on the lines as the one before left them.
   * @param {Iterable<Change[]>} lists
   */
  changeInTurn(lists) {
    const changes = Array.from(lists, (list) => this.#apply(list)).reverse().flat();
    if (changes.length === 0) return;
    this.#past.push({ changes });
    [this.#future, this.#typing.key] = [[], -1];
    this.onChange(true);
  }

  /** @returns {Step | undefined} The step that was taken. */
  undo() {
    return this.#take(this.#past, this.#future);
  }

  /** @returns {Step | undefined} The step that was taken. */
  redo() {
    return this.#take(this.#future, this.#past);
  }

  /**
   * @param {Step[]} from
   * @param {Step[]} to Gets the step that reverses it.
   * @returns {Step | undefined}
   */
  #take(from, to) {
    const step = from.pop();
    if (!step) return undefined;
    to.push({ changes: this.#apply(step.changes), selection: step.left, left: step.selection });
    this.#typing.key = -1;
    this.onChange(true);
    return step;
  }

  /**
   * @param {Change[]} changes
   * @returns {Change[]} Those that take them back.
   */
  #apply(changes) {
    /** @type {Change[]} */
    const back = [];
    for (const { key, patch, insert, after = -1 } of changes) {
      if (insert) {
        this.#insert(insert, after);
        this.ledger.note(key, "", Object.keys(insert));
        back.push({ key, remove: true });
        continue;
      }
      const at = this.indexOf(key);
      if (at < 0) continue;
      const line = { ...this.lines[at], base: this.lines[at].base ?? trusted(this.lines[at]) };
      this.ledger.note(key, line.lead + line.text, Object.keys(patch ?? {}));
      if (patch) {
        this.lines[at] = { ...line, ...patch };
        back.push({ key, patch: Object.fromEntries(Object.entries(line).filter(([field]) => field in patch)) });
      } else {
        this.lines.splice(at, 1);
        back.push({ key, insert: line, after: this.lines[at - 1]?.key ?? -1 });
      }
    }
    return back.reverse();
  }

  /**
   * @param {Line} line
   * @param {number} after A key. If its line is gone, the time decides.
   */
  #insert(line, after) {
    const previous = after < 0 ? -1 : this.indexOf(after);
    const at = previous < 0 && after >= 0 ? this.lines.findLastIndex(({ start }) => start <= line.start) : previous;
    this.lines.splice(at + 1, 0, line);
  }

  /** @param {Stored[]} stored Take the place of the draft's, unless those have unsaved edits. Undo never takes another window's edit back. */
  adopt(stored) {
    for (const next of stored.filter(({ key }) => !this.ledger.has(key))) {
      const at = this.indexOf(next.key);
      const old = this.lines[at];
      const line = next.removed ? undefined : fromStored(next, old?.lead);
      if (!old) {
        if (line) this.#insert(line, next.after);
        this.#carryOver(next.key, undefined, line);
      } else if (line?.text === old.text) {
        this.lines[at] = { ...line, base: old.base, seams: old.seams, glued: old.glued };
      } else {
        this.lines.splice(at, 1, ...(line ? [line] : []));
        this.#carryOver(next.key, old, line);
      }
    }
    this.onChange(false);
  }

  /**
   * Makes another window's edit in the history too, and drops the changes that it has overtaken.
   * @param {number} key
   * @param {Line | undefined} old
   * @param {Line | undefined} line
   */
  #carryOver(key, old, line) {
    if (old === line) return;
    const carry = (/** @type {Step[]} */ steps) => {
      /** @type {Step[]} */
      let kept = [];
      for (const step of steps) {
        const whole = step.changes.some(({ patch }) => !patch);
        const changes = step.changes.flatMap((change) => {
          if (change.key !== key || (change.patch && change.patch.text === undefined && !change.patch.base)) return [change];
          const text = !whole && old && line && rebase(old.text, change.patch?.text ?? old.text, line.text);
          return typeof text === "string" && change.patch?.text !== undefined ? [{ key, patch: { text } }] : [];
        });
        // Half of a split or a join would lose or double text, and so would the steps behind it.
        if (whole && changes.length < step.changes.length) kept = [];
        else if (changes.length > 0) kept.push({ ...step, changes });
      }
      return kept;
    };
    const steps = this.#past.length;
    [this.#past, this.#future] = [carry(this.#past), carry(this.#future)];
    if (this.#typing.key === key || this.#past.length < steps) this.#typing.key = -1;
  }
}
