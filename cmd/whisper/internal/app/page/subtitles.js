// The subtitles as they will be exported: in a list beside the text, and over a video.

import { json } from "./api.js";
import { button, element, find, template } from "./dom.js";
import { spokenAt } from "./model/line.js";
import { stamp } from "./model/times.js";

/** @import { Cue } from "./api.js" */
/** @import { Editor } from "./editor.js" */
/** @import { Draft } from "./model/draft.js" */
/** @import { Player } from "./player.js" */

// Cues are grouped in sheets. Only those near the view are laid out, and only those that change are made again.
const sheetCues = 40;

const [panel, list, toggle] = [element("#subtitles"), element("#cues"), button("#show-subtitles")];
const presets = [find("#cue-preset", HTMLSelectElement), find("#preset", HTMLSelectElement)];
const newCue = template("#cue-template");

export class Subtitles {
  #path;
  #draft;
  #editor;
  #player;
  #signal;
  /** @type {Cue[]} */
  #cues = [];
  /** @type {string[]} What each sheet shows. */
  #sheets = [];
  #current = -1;
  #asked = 0;
  #ready = false;

  /**
   * @param {string} path The item's routes.
   * @param {Draft} draft
   * @param {Editor} editor
   * @param {Player} player
   * @param {AbortSignal} signal Ends it.
   */
  constructor(path, draft, editor, player, signal) {
    this.#path = path;
    this.#draft = draft;
    this.#editor = editor;
    this.#player = player;
    this.#signal = signal;
    list.replaceChildren();
    list.removeAttribute("aria-activedescendant");
    panel.hidden = true;
    toggle.onclick = () => {
      toggle.ariaPressed = String(toggle.ariaPressed !== "true");
      return this.refresh();
    };
    for (const preset of presets) {
      preset.onchange = () => {
        presets[0].value = presets[1].value = preset.value;
        return this.refresh();
      };
    }
    player.picture.onShow = () => void (this.#ready && this.refresh());
    button("#next-fault").onclick = () => {
      const faults = this.#cues.flatMap(({ rules }, index) => (rules ? [index] : []));
      this.#edit(faults.find((index) => index > this.#current) ?? faults[0]);
    };
    list.onclick = (event) => this.#edit(Number(/** @type {Element} */ (event.target).closest(".cue")?.id.slice("cue-".length)));
    list.onkeydown = (event) => {
      const next = this.#cues[{ ArrowUp: this.#current - 1, ArrowDown: this.#current + 1, Home: 0, End: this.#cues.length - 1 }[event.key] ?? -1];
      if (next) player.seek(Math.max(next.start, next.spoken));
      if (next) this.#mark(this.#cues.indexOf(next));
      if (event.key === "Enter") this.#edit(this.#current);
      return !next && event.key !== "Enter";
    };
  }

  /** @returns {Promise<void>} Settles once the cues are those of the stored text, which must be finished. */
  async refresh() {
    const asked = ++this.#asked;
    [this.#ready, panel.hidden] = [true, toggle.ariaPressed !== "true"];
    if (panel.hidden && !this.#player.picture.shown) return;
    /** @type {Cue[]} */
    const cues = await json(`${this.#path}/cues?preset=${presets[0].value}`);
    if (asked !== this.#asked || this.#signal.aborted) return;
    this.#cues = cues;
    this.#player.picture.showCues(cues);
    if (!panel.hidden) this.#list();
  }

  #list() {
    const faults = this.#cues.filter(({ rules }) => rules).length;
    element("#cue-count").textContent = `${this.#cues.length} ${this.#cues.length === 1 ? "subtitle" : "subtitles"}`;
    button("#next-fault").hidden = faults === 0;
    button("#next-fault").textContent = `${faults} ${faults === 1 ? "breaks" : "break"} a rule`;
    this.#mark(-1);
    const count = Math.ceil(this.#cues.length / sheetCues);
    while (list.children.length > count) list.lastElementChild?.remove();
    this.#sheets = Array.from({ length: count }, (_, at) => {
      const cues = this.#cues.slice(at * sheetCues, (at + 1) * sheetCues);
      const [sheet, shows] = [list.children[at] ?? list.appendChild(document.createElement("div")), JSON.stringify(cues)];
      if (shows !== this.#sheets[at]) sheet.replaceChildren(...cues.map((cue, i) => describe(cue, at * sheetCues + i)));
      return shows;
    });
    this.follow(this.#player.position);
  }

  /** @param {number} seconds */
  follow(seconds) {
    if (!panel.hidden) this.#mark(this.#cues.findLastIndex(({ start, spoken }) => Math.min(start, spoken) <= seconds + 0.005));
  }

  /** @param {number} index */
  #mark(index) {
    if (index === this.#current) return;
    document.getElementById(`cue-${this.#current}`)?.setAttribute("aria-selected", "false");
    const entry = document.getElementById(`cue-${(this.#current = index)}`);
    list.setAttribute("aria-activedescendant", entry?.id ?? "");
    entry?.setAttribute("aria-selected", "true");
    entry?.scrollIntoView({ block: "nearest" });
  }

  /** @param {number} index A cue, whose first word gets the caret and the playhead. */
  #edit(index) {
    const cue = this.#cues[index];
    if (!cue) return;
    const { line, located } = spokenAt(this.#draft.lines, cue.spoken);
    const place = { line: Math.max(0, line), offset: located?.from ?? 0 };
    this.#player.seek(Math.max(cue.start, cue.spoken));
    this.#editor.select({ from: place, to: place });
  }
}

/**
 * @param {Cue} cue
 * @param {number} index
 * @returns {HTMLElement}
 */
function describe({ start, end, lines, rules = [] }, index) {
  const entry = Object.assign(newCue(), { id: `cue-${index}` });
  element("b", entry).textContent = String(index + 1);
  element("span", entry).textContent = `${stamp(start)} → ${stamp(end)}`;
  element("i", entry).textContent = `${(end - start).toFixed(1)} s`;
  element("p", entry).textContent = lines.join("\n");
  element("small", entry).textContent = rules.join("; ");
  entry.classList.toggle("fault", rules.length > 0);
  return entry;
}
