// The speakers of the open transcript: their colours and numbers, and the dialog that names, renames and joins them.

import { button, element, find, input, template } from "./dom.js";
import { setSpeaker, speakersOf } from "./model/changes.js";

/** @import { Editor } from "./editor.js" */
/** @import { Draft } from "./model/draft.js" */

const colours = 8;

const [list, dialog] = [element("#speakers"), find("#speaker", HTMLDialogElement)];
const [name, others] = [input("#speaker-name"), find("#speaker-join", HTMLSelectElement)];
const typed = () => name.value.replace(/[\s\p{Cc}]+/gu, " ").trim().toWellFormed();
const newChip = template("#speaker-template");

export class Speakers {
  /** @type {string[]} Those who have a line, in the order of their numbers. */
  names = [];

  #draft;
  /** @type {Map<string, number>} A speaker keeps their place while the item is open, and under a new name. */
  #places = new Map();

  /** @param {Draft} draft */
  constructor(draft) {
    this.#draft = draft;
    list.replaceChildren();
  }

  /**
   * @param {Editor} editor Has the lines that a new speaker gets.
   * @param {(speaker: string) => void} knowVoice
   */
  bind(editor, knowVoice) {
    button("#know-voice").onclick = () => {
      const speaker = typed();
      find("form", HTMLFormElement, dialog).requestSubmit();
      if (!dialog.open) knowVoice(speaker);
    };
    button("#add-speaker").onclick = () => {
      const [first, last] = editor.selectedLines;
      const keys = new Set((last < first ? this.#draft.lines : this.#draft.lines.slice(first, last + 1)).map(({ key }) => key));
      this.#ask(keys.size === 1 ? "Who says this line?" : `Who says these ${keys.size} lines?`, "", (to) => {
        this.#draft.change(setSpeaker(this.#draft.lines.filter(({ key }) => keys.has(key)), to));
      });
    };
  }

  /** @type {(speaker: string) => string} */
  colourOf = (speaker) => String(this.#placeOf(speaker) % colours);

  /** @param {string} speaker */
  #placeOf(speaker) {
    if (!this.#places.has(speaker)) this.#places.set(speaker, Math.max(-1, ...this.#places.values()) + 1);
    return this.#places.get(speaker) ?? 0;
  }

  refresh() {
    const names = speakersOf(this.#draft.lines);
    for (const speaker of names) this.#placeOf(speaker);
    names.sort((a, b) => this.#placeOf(a) - this.#placeOf(b));
    if (names.join("\n") === this.names.join("\n")) return;
    const focused = [...list.children].findIndex((chip) => chip === document.activeElement);
    this.names = names;
    list.replaceChildren(...names.map((speaker, i) => {
      const chip = Object.assign(newChip(), { title: `Rename or join${i < 9 ? `. Ctrl+${i + 1} gives them a line.` : ""}`, onclick: () => this.#rename(speaker) });
      [chip.dataset.colour, element("bdi", chip).textContent] = [this.colourOf(speaker), speaker];
      return chip;
    }));
    if (focused >= 0) /** @type {HTMLElement | null} */ (list.children[focused] ?? list.lastElementChild)?.focus();
  }

  /** @param {string} from */
  #rename(from) {
    this.#ask("Rename or join a speaker", from, (to) => {
      if (!this.names.includes(to)) this.#places.set(to, this.#placeOf(from));
      this.#draft.change(setSpeaker(this.#draft.lines.filter(({ speaker }) => speaker === from), to));
    });
  }

  /**
   * @param {string} title
   * @param {string} current
   * @param {(name: string) => void} take
   */
  #ask(title, current, take) {
    const rest = this.names.filter((speaker) => speaker !== current);
    element("#speaker-title").textContent = title;
    others.replaceChildren(others.options[0], ...rest.map((speaker) => new Option(speaker, speaker)));
    element("#speaker-others").hidden = !current || rest.length === 0;
    button("#know-voice").hidden = !current;
    const follow = () => {
      others.value = rest.includes(typed()) ? typed() : "";
      name.setCustomValidity(/[\p{L}\p{N}\p{P}\p{S}]/u.test(name.value) ? "" : "A speaker needs a name.");
      button("#save-speaker").textContent = current && others.value ? "Join" : "Save";
    };
    name.oninput = follow;
    others.onchange = () => {
      name.value = others.value || current;
      follow();
    };
    name.value = current;
    follow();
    // The dialog gives the focus back first, so that it stays on a chip that is made anew.
    dialog.onsubmit = (event) => {
      event.preventDefault();
      dialog.close();
      take(typed());
    };
    dialog.showModal();
    name.select();
  }
}
