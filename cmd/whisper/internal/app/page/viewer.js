// The open item: its heading, its progress, its text and what can be done with it.

import { json, request } from "./api.js";
import { showDisplaced } from "./displaced.js";
import { button, element, find, input, showShare, toast } from "./dom.js";
import { Draft } from "./draft.js";
import { Editor } from "./editor.js";
import { offerExport } from "./export.js";
import { Finder } from "./finder.js";
import { stopRecording } from "./recording.js";
import { added, status } from "./wording.js";

/** @import { Item, Segment } from "./api.js" */
/** @import { Player } from "./player.js" */

const name = input("#name");
const confirmation = find("#confirm", HTMLDialogElement);
const languages = new Intl.DisplayNames("en", { type: "language" });

/** The edits of the viewer that was last closed, which a new one must not read past. */
let lastEdits = Promise.resolve();

export class Viewer {
  /** @type {Item} */
  item;
  draft;
  finder;
  #editor;
  #player;
  #path;
  #closed = false;
  #fetching = lastEdits;
  #complete = false;
  /** The item's count of edits that the draft is up to date with. */
  #edits;

  /**
   * Takes the page over from the last viewer, which must be closed.
   * @param {Item} item
   * @param {Player} player
   */
  constructor(item, player) {
    this.item = item;
    this.#edits = item.edits;
    this.#player = player;
    this.#path = `items/${item.id}`;
    this.draft = new Draft(item.id);
    this.#editor = new Editor(this.draft, (seconds) => player.seek(seconds));
    this.finder = new Finder(this.draft, this.#editor);
    this.draft.onChange = (indices) => this.#changed(indices);
    player.onTime = (seconds) => this.#editor.light(seconds);
    name.value = item.name;
    this.#bindName();
    button("#undo").onclick = () => this.undo();
    button("#redo").onclick = () => this.redo();
    button("#open-find").onclick = () => this.finder.open();
    button("#copy").onclick = () => this.#copy();
    button("#cancel").onclick = () => request(`${this.#path}/cancel`, { method: "POST" });
    button("#resume").onclick = () => request(`${this.#path}/resume`, { method: "POST" });
    button("#stop").onclick = () => stopRecording(this.item);
    button("#delete").onclick = () => confirmation.showModal();
    confirmation.onsubmit = () => this.#delete();
    button("#open-export").onclick = () => offerExport(this.#path, () => this.draft.saver.save());
    this.#showSaving();
  }

  /** Saves the name as it is typed. A blank one stands for the name as it was before. */
  #bindName() {
    let before = name.value;
    const typed = () => (/[^\s\p{Cc}]/u.test(name.value) ? name.value : before);
    name.onfocus = () => (before = name.value);
    name.oninput = () => this.draft.rename(typed());
    name.onchange = () => (before = name.value = typed());
  }

  /** Leaves the page to the next viewer, with nothing half done that it would take for its own. Edits go on saving themselves. */
  close() {
    name.blur();
    for (const dialog of document.querySelectorAll("dialog")) if (dialog.dataset.item !== undefined) dialog.close();
    delete element("#displaced").dataset.keys;
    this.#closed = true;
    lastEdits = this.draft.saver.save();
    this.#player.onTime = () => {};
  }

  /**
   * @param {Item} item The same item, as it is now.
   * @returns {Promise<void>} Settles once its text is on the page.
   */
  update(item) {
    this.item = item;
    if (document.activeElement !== name) name.value = this.draft.saver.unsavedName ?? item.name;
    element("#confirm-name").textContent = item.name;
    element("#facts").textContent = [added(item), item.language && languages.of(item.language), item.model].filter(Boolean).join(" · ");
    button("#copy").disabled = button("#open-export").disabled = item.state !== "done";
    const taping = item.state === "recording" || item.state === "stopped";
    button("#delete").disabled = taping;
    const silent = item.state === "done" && item.segments === 0;
    element("#partial").textContent = silent ? "No speech was found." : (item.partial ?? "");
    this.#showActivity();
    this.#player.load(taping || (item.state === "failed" && item.segments === 0) ? "" : item.id);
    const fetchText = async () => {
      await this.#fetchText();
      await this.#fetchEdits();
      if (!this.#closed) showDisplaced(this.item, this.draft);
    };
    this.#fetching = this.#fetching.then(fetchText, fetchText);
    return this.#fetching;
  }

  /** @param {string} text Is found, and the player goes to its first place. */
  async goTo(text) {
    await this.#fetching;
    const match = this.#closed ? undefined : this.finder.open(text);
    if (match) this.#player.seek(this.#editor.timeAt(match.index, match.from));
  }

  undo() {
    this.#reveal(this.draft.undo());
  }

  redo() {
    this.#reveal(this.draft.redo());
  }

  /** @param {number | undefined} index */
  #reveal(index) {
    if (index !== undefined) this.#editor.reveal(index);
  }

  #showActivity() {
    const { state, error, share, notices = [] } = this.item;
    const active = state === "queued" || state === "running";
    element("#activity").hidden = state === "done";
    element("#activity-text").textContent = error || status(this.item);
    element("#activity-text").className = error ? "error" : "";
    element("#activity-progress").hidden = state !== "running";
    showShare(element("#activity-progress"), share);
    button("#cancel").hidden = !active;
    button("#resume").hidden = state !== "cancelled" && state !== "failed";
    button("#resume").textContent = state === "failed" ? "Try again" : "Resume";
    button("#stop").hidden = element("#level").hidden = state !== "recording";
    element("#notices").hidden = notices.length === 0;
    element("#notices").replaceChildren(...notices.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
  }

  /** @returns {Promise<void>} */
  async #fetchText() {
    const { state, segments: count } = this.item;
    const { segments } = this.draft;
    if (this.#closed || this.#complete) return;
    /** @type {Segment[]} */
    const more = count > segments.length ? await json(`${this.#path}/segments?from=${segments.length}`) : [];
    if (this.#closed) return;
    for (const segment of more) segments.push(segment);
    this.#complete = this.#editor.editable = this.finder.editable = state === "done";
    this.#editor.extend();
    this.finder.refresh();
    if (this.#complete) this.#player.picture.loadSubtitles();
  }

  /** @returns {Promise<void>} Settles once the draft has what other windows have saved. */
  async #fetchEdits() {
    const { edits } = this.item;
    if (this.#closed || edits === this.#edits) return;
    // After a failure, the next state asks again.
    await this.draft.saver.fetchEdits(this.#edits).then(() => (this.#edits = edits), () => {});
  }

  /** @param {number[]} indices */
  #changed(indices) {
    const { saved, failure } = this.draft.saver;
    if (this.#closed) {
      if (failure) toast(`Edits to ${this.item.name} are not saved: ${failure}`);
      return;
    }
    for (const index of indices) this.#editor.refresh(index);
    this.finder.refresh();
    this.#showSaving();
    if (saved && indices.length > 0) this.#player.picture.loadSubtitles();
  }

  #showSaving() {
    const { canUndo, canRedo, edited } = this.draft;
    const { saved, failure } = this.draft.saver;
    button("#undo").disabled = !canUndo;
    button("#redo").disabled = !canRedo;
    const progress = saved ? "Saved" : "Saving…";
    element("#saved").textContent = failure ? `Not saved: ${failure}` : edited ? progress : "";
    element("#saved").className = failure ? "error" : "";
  }

  /** @returns {Promise<void>} */
  async #copy() {
    await this.draft.saver.save();
    await navigator.clipboard.writeText(await (await request(`${this.#path}/export/txt`)).text());
    toast("Copied");
  }

  /** @returns {Promise<void>} */
  async #delete() {
    await Promise.allSettled([this.draft.saver.save()]);
    if (!this.#closed) this.#player.load("");
    await request(this.#path, { method: "DELETE" });
    if (location.hash === `#${this.item.id}`) location.hash = "";
  }
}
