// The open item: its heading, its progress and what can be done with it as a whole.

import { request } from "./api.js";
import { Desk } from "./desk.js";
import { showDisplaced } from "./displaced.js";
import { button, element, find, input, setText, showShare, toast } from "./dom.js";
import { offerExport } from "./export.js";
import { stopRecording } from "./recording.js";
import { added, status } from "./wording.js";

/** @import { Item } from "./api.js" */
/** @import { Player } from "./player.js" */

const name = input("#name");
const confirmation = find("#confirm", HTMLDialogElement);
const languages = new Intl.DisplayNames("en", { type: "language" });

/** The edits of the viewer that was last closed, which a new one must not read past. */
let lastEdits = Promise.resolve();

export class Viewer {
  /** @type {Item} */
  item;
  desk;
  #player;
  #path;
  #fetching = lastEdits;

  /**
   * Takes the page over from the last viewer, which must be closed.
   * @param {Item} item
   * @param {Player} player
   */
  constructor(item, player) {
    this.item = item;
    this.#player = player;
    this.#path = `items/${item.id}`;
    this.desk = new Desk(item, player);
    this.desk.onChange = () => this.#showSaving();
    name.value = item.name;
    this.#bindName();
    button("#copy").onclick = () => this.#copy();
    button("#cancel").onclick = () => request(`${this.#path}/cancel`, { method: "POST" });
    button("#resume").onclick = () => request(`${this.#path}/resume`, { method: "POST" });
    button("#stop").onclick = () => stopRecording(this.item);
    button("#delete").onclick = () => confirmation.showModal();
    confirmation.onsubmit = () => this.#delete();
    button("#open-export").onclick = () => offerExport(this.#path, this.desk);
    this.#showSaving();
  }

  /** Saves the name as it is typed. A blank one stands for the name as it was before. */
  #bindName() {
    let before = name.value;
    const typed = () => (/[^\s\p{Cc}]/u.test(name.value) ? name.value : before);
    name.onfocus = () => (before = name.value);
    name.oninput = () => {
      this.desk.saver.rename(typed());
      this.#showSaving();
    };
    name.onchange = () => (before = name.value = typed());
  }

  /** Leaves the page to the next viewer, with nothing half done that it would take for its own. Edits go on saving themselves. */
  close() {
    name.blur();
    for (const dialog of document.querySelectorAll("dialog")) if (dialog.dataset.item !== undefined) dialog.close();
    delete element("#displaced").dataset.keys;
    this.desk.close();
    lastEdits = this.desk.saver.save();
  }

  /**
   * @param {Item} item The same item, as it is now.
   * @returns {Promise<void>} Settles once its text is on the page.
   */
  update(item) {
    this.item = item;
    if (document.activeElement !== name) name.value = this.desk.saver.unsavedName ?? item.name;
    element("#confirm-name").textContent = item.name;
    element("#facts").textContent = [added(item), item.language && languages.of(item.language), item.model].filter(Boolean).join(" · ");
    for (const tool of ["#copy", "#again", "#open-script", "#open-export"]) button(tool).disabled = item.state !== "done";
    const taping = item.state === "recording" || item.state === "stopped";
    button("#delete").disabled = taping;
    const silent = item.state === "done" && item.segments === 0;
    element("#partial").textContent = silent ? "No speech was found." : (item.partial ?? "");
    this.#showActivity();
    this.#player.load(taping || (item.state === "failed" && item.segments === 0) ? "" : item.id);
    const fetchText = async () => {
      await this.desk.fetch(this.item);
      if (!this.desk.closed) showDisplaced(this.item, this.desk);
    };
    this.#fetching = this.#fetching.then(fetchText, fetchText);
    return this.#fetching;
  }

  /** @param {string} text Is found once the text is there, and the player goes to its first place. */
  async goTo(text) {
    await this.#fetching;
    if (!this.desk.closed) this.desk.goTo(text);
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

  #showSaving() {
    const { canUndo, canRedo } = this.desk.draft;
    const { saved, failure, edited } = this.desk.saver;
    if (this.desk.closed) {
      if (failure) toast(`Edits to ${this.item.name} are not saved: ${failure}`);
      return;
    }
    button("#undo").disabled = !canUndo;
    button("#redo").disabled = !canRedo;
    const progress = saved ? "Saved" : "Saving…";
    setText(element("#saved"), failure ? `Not saved: ${failure}` : edited ? progress : "");
    element("#saved").classList.toggle("error", Boolean(failure));
  }

  /** @returns {Promise<void>} */
  async #copy() {
    await this.desk.saver.save();
    await navigator.clipboard.writeText(await (await request(`${this.#path}/export/txt`)).text());
    toast("Copied");
  }

  /** @returns {Promise<void>} */
  async #delete() {
    await Promise.allSettled([this.desk.saver.save()]);
    if (!this.desk.closed) this.#player.load("");
    await request(this.#path, { method: "DELETE" });
    if (location.hash === `#${this.item.id}`) location.hash = "";
  }
}
