// The bar that shows and sets the times, the speaker and the break of the line at the caret.

import { button, element, find, input, toast } from "./dom.js";
import { reach, setSpeaker, setTime } from "./model/changes.js";
import { trusted } from "./model/line.js";
import { parseStamp, stamp } from "./model/times.js";

/** @import { Editor } from "./editor.js" */
/** @import { Draft } from "./model/draft.js" */
/** @import { Line } from "./model/line.js" */
/** @import { Player } from "./player.js" */

const fields = { start: input("#line-start"), end: input("#line-end") };
const speaker = find("#line-speaker", HTMLSelectElement);
const [breaking, freeing] = [button("#line-break"), button("#line-free")];

export class Inspector {
  #draft;
  #editor;
  #player;
  #shown = "";

  /**
   * @param {Draft} draft
   * @param {Editor} editor
   * @param {Player} player
   */
  constructor(draft, editor, player) {
    this.#draft = draft;
    this.#editor = editor;
    this.#player = player;
    for (const edge of /** @type {const} */ (["start", "end"])) {
      const field = fields[edge];
      // The caret may be elsewhere by the time that the field is left.
      let key = -1;
      field.onfocus = () => (key = this.#selected.at(0)?.key ?? -1);
      field.onchange = () => this.setTime(edge, parseStamp(field.value), draft.indexOf(key));
      field.onkeydown = (event) => {
        const step = { ArrowUp: 0.1, ArrowDown: -0.1 }[event.key];
        if (step) this.setTime(edge, parseStamp(field.value) + step * (event.shiftKey ? 0.1 : 1));
        if (event.key === "Escape") this.#showTimes();
        if (event.key === "Escape" || event.key === "Enter") editor.select(editor.selection);
        return !step && event.key !== "Enter";
      };
    }
    speaker.onchange = () => draft.change(setSpeaker(this.#selected, speaker.value));
    breaking.onclick = () => this.toggleBreak();
    freeing.onclick = () => {
      draft.change(this.#selected.filter(({ fixed }) => fixed).map((line) => ({ key: line.key, patch: { start: line.start, end: line.end, fixed: false, base: trusted(line) } })));
      editor.select(editor.selection);
    };
    button("#add-line").onclick = () => editor.addLine();
    button("#delete-line").onclick = () => editor.deleteLines();
  }

  /** @returns {Line[]} */
  get #selected() {
    const [first, last] = this.#editor.selectedLines;
    return this.#draft.lines.slice(first, last + 1);
  }

  /**
   * @param {"start" | "end"} edge
   * @param {number} seconds
   * @param {number} [index] A line other than the first that is selected.
   */
  setTime(edge, seconds, index = this.#editor.selection?.from.line ?? -1) {
    const { lines } = this.#draft;
    if (index < 0) return;
    const [earliest, latest] = reach(lines, index, edge, this.#player.duration || 86400);
    if (Number.isNaN(seconds)) toast("Write a time as 1:05.250");
    else if (seconds < earliest - 5e-4 || seconds > latest + 5e-4) toast(`This line can ${edge} from ${stamp(earliest)} to ${stamp(Math.max(earliest, latest))}`);
    else this.#draft.change(setTime(lines, index, edge, Math.max(0, Math.round(1000 * seconds) / 1000)));
    this.#showTimes();
  }

  toggleBreak() {
    const line = this.#selected.at(0);
    if (line) this.#draft.change([{ key: line.key, patch: { break: !line.break } }]);
  }

  /** @param {number} number A speaker's, from 1, who gets the lines that are selected. */
  moveToSpeaker(number) {
    const name = speaker.options[number]?.value;
    if (name) this.#draft.change(setSpeaker(this.#selected, name));
  }

  /**
   * @param {string[]} names The speakers, in the order of their numbers.
   */
  refresh(names) {
    const line = this.#selected.at(0);
    this.#showTimes(document.activeElement);
    // A control that is set to what it has is still laid out again.
    const shown = JSON.stringify([names, line && [line.speaker, line.break, line.fixed, line.estimated]]);
    if (shown === this.#shown && speaker.value === (line?.speaker ?? "")) return;
    this.#shown = shown;
    if (names.join("\n") !== [...speaker.options].slice(1).map(({ value }) => value).join("\n")) {
      speaker.replaceChildren(speaker.options[0], ...names.map((name) => new Option(name, name)));
    }
    speaker.hidden = names.length === 0;
    speaker.value = line?.speaker ?? "";
    for (const control of [fields.start, fields.end, speaker, breaking, button("#delete-line")]) control.disabled = !line;
    breaking.ariaPressed = String(line?.break ?? false);
    freeing.hidden = !line?.fixed;
    element("#line-estimated").hidden = !line?.estimated;
  }

  /** @param {Element | null} [kept] A field whose half-typed time stays. */
  #showTimes(kept) {
    const line = this.#selected.at(0);
    for (const edge of /** @type {const} */ (["start", "end"])) {
      const text = line ? stamp(line[edge]) : "";
      if (fields[edge] !== kept && fields[edge].value !== text) fields[edge].value = text;
    }
  }
}
