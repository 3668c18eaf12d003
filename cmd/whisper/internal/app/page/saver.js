// Gets an item's edits and name to the app, by letter while it does not answer, and hears of other windows' edits.

import { json, RefusedError, request } from "./api.js";
import { seal } from "./letters.js";
import { deliver, discard, holds, keep } from "./outbox.js";

/** @import { Renaming } from "./api.js" */
/** @import { Draft } from "./model/draft.js" */
/** @import { Edit } from "./model/ledger.js" */
/** @import { Stored } from "./model/line.js" */

// An edit is on disk within a second: this wait, then the request.
const saveDelay = 250;
const retryDelay = 2000;

/** @type {Set<Saver>} Those with edits that only the page's memory has. */
const exposed = new Set();

/** @returns {boolean} Whether closing the page now could lose an edit. */
export const editsAtRisk = () => exposed.size > 0;

export class Saver {
  /** Why the last edits are not saved, if they could not be. */
  failure = "";
  /** Whether there has been anything to save. */
  edited = false;

  #id;
  #draft;
  #writer = crypto.randomUUID();
  #serial = 0;
  /** @type {Renaming | undefined} Until it is saved. */
  #renaming;
  /** The serial of the latest letter in the outbox, which holds every edit that was then unsaved. */
  #kept = 0;
  #keeping = Promise.resolve();
  #talking = Promise.resolve();
  #timer = 0;

  /**
   * @param {string} id The item's.
   * @param {Draft} draft
   */
  constructor(id, draft) {
    this.#id = id;
    this.#draft = draft;
  }

  get saved() {
    return this.#draft.ledger.isEmpty && !this.#renaming;
  }

  get unsavedName() {
    return this.#renaming?.name;
  }

  /** @param {string} name */
  rename(name) {
    this.#renaming = { writer: this.#writer, serial: this.#serial + 1, name };
    this.secure();
  }

  /** Sets a change on its way to the browser's storage, and to the app. */
  secure() {
    [this.edited, this.#serial] = [true, this.#serial + 1];
    exposed.add(this);
    // Without storage, the edits stay exposed until the app has them.
    this.#keeping = this.#keeping.then(() => this.#keep()).catch(() => {});
    this.#saveAfter(saveDelay);
  }

  /** @returns {Promise<void>} Settles once every edit so far is on disk. */
  save() {
    return this.#inTurn(() => this.#send());
  }

  /**
   * @param {number} after A value of the item's count of edits.
   * @returns {Promise<void>} Settles once the draft has had the lines that have changed since.
   */
  fetchEdits(after) {
    return this.#inTurn(async () => this.#draft.adopt(await json(`items/${this.#id}/edits?after=${after}`)));
  }

  /**
   * Keeps requests apart, so that no answer is older than the one before.
   * @param {() => Promise<void>} talk
   * @returns {Promise<void>}
   */
  #inTurn(talk) {
    return (this.#talking = this.#talking.then(talk, talk));
  }

  #edits() {
    return this.#draft.ledger.edits(this.#draft.lines, this.#writer);
  }

  /** @returns {Promise<void>} */
  async #keep() {
    const serial = this.#serial;
    if (serial === this.#kept || this.saved) return;
    await keep(await seal(this.#writer, serial, { item: this.#id, edits: this.#edits(), renaming: this.#renaming }));
    this.#kept = serial;
    if (serial === this.#serial) exposed.delete(this);
    await discard(this.#writer, serial - 1);
  }

  /** @param {number} delay */
  #saveAfter(delay) {
    if (this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = 0;
      // The failure is on show, and the next try is set.
      this.save().catch(() => {});
    }, delay);
  }

  /** @returns {Promise<void>} */
  async #send() {
    const [edits, renaming, serial] = [this.#edits(), this.#renaming, this.#serial];
    if (this.saved) return;
    /** @type {Stored[]} */
    let stored = [];
    try {
      stored = await this.#transmit(edits, renaming, serial);
      if (this.#renaming === renaming) this.#renaming = undefined;
      this.#draft.ledger.settle(edits);
      if (this.saved) exposed.delete(this);
      this.failure = "";
      this.#keeping = this.#keeping.then(async () => void (await discard(this.#writer, serial))).catch(() => {});
    } catch (error) {
      this.failure = /** @type {Error} */ (error).message;
      if (!(error instanceof RefusedError && error.gone)) this.#saveAfter(retryDelay);
      throw error;
    } finally {
      this.#draft.adopt(stored);
    }
  }

  /**
   * @param {Edit[]} edits
   * @param {Renaming | undefined} renaming
   * @param {number} serial The latest among them.
   * @returns {Promise<Stored[]>} Their lines as stored, or none if they went by letter.
   */
  async #transmit(edits, renaming, serial) {
    const body = JSON.stringify(edits);
    try {
      // Browsers finish a small request after the window has closed.
      const [stored] = await Promise.all([
        edits.length > 0 ? json(`items/${this.#id}/segments`, { method: "PATCH", body, keepalive: body.length < 16000 }) : [],
        renaming && request(`items/${this.#id}`, { method: "PATCH", body: JSON.stringify(renaming), keepalive: true }),
      ]);
      return stored;
    } catch (error) {
      if (!(error instanceof RefusedError && error.expired)) throw error;
      await this.#keeping;
      const kept = this.#kept;
      await deliver();
      if (kept < serial || (await holds(this.#writer, Infinity))) throw error;
      return [];
    }
  }
}
