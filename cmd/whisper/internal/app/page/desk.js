// The open item's text and all that works on it, kept in step with the app.

import { json, request } from "./api.js";
import { button, element } from "./dom.js";
import { Editor } from "./editor.js";
import { Finder } from "./finder.js";
import { Follower } from "./follower.js";
import { Inspector } from "./inspector.js";
import { Draft } from "./model/draft.js";
import { timeAt } from "./model/line.js";
import { Review } from "./review.js";
import { Rows } from "./rows.js";
import { Saver } from "./saver.js";
import { Speakers } from "./speakers.js";
import { Subtitles } from "./subtitles.js";
import { Timeline } from "./timeline.js";
import { offerVoice } from "./voices.js";

/** @import { Item } from "./api.js" */
/** @import { Span } from "./model/doubts.js" */
/** @import { Player } from "./player.js" */

// What takes the app some work waits until the user has paused for this many milliseconds.
const settling = 500;

export class Desk {
  draft = new Draft();
  /** Is called when the text, or the state of saving, has changed. */
  onChange = () => {};
  /** Whether the text is whole, and so can be edited. */
  finished = false;

  #path;
  #player;
  #closing = new AbortController();
  #speakers = new Speakers(this.draft);
  #rows = new Rows(this.draft, this.#speakers.colourOf, this.#closing.signal);
  #follower = new Follower(this.draft, this.#rows);
  #timeline;
  #subtitles;
  /** The item's count of edits that the draft is up to date with. */
  #edits;
  #timer = 0;
  #selectedLines = "";
  /** Settles once the app has answered the last request for times. */
  #timing = Promise.resolve();
  #asked = 0;

  /**
   * Takes the page over from the last desk, which must be closed.
   * @param {Item} item
   * @param {Player} player
   */
  constructor(item, player) {
    const [{ draft }, { signal }] = [this, this.#closing];
    this.#path = `items/${item.id}`;
    this.#player = player;
    this.#edits = item.edits;
    this.saver = new Saver(item.id, draft);
    this.editor = new Editor(draft, this.#rows, player, signal);
    this.finder = new Finder(draft, this.#rows, this.editor);
    this.inspector = new Inspector(draft, this.editor, player);
    this.review = new Review(draft, this.editor, player);
    this.#timeline = new Timeline(draft, this.editor, player, this.#speakers.colourOf, signal);
    this.#subtitles = new Subtitles(this.#path, draft, this.editor, player, signal);
    this.#speakers.bind(this.editor, (speaker) => offerVoice({ speaker, path: this.#path, save: () => this.saver.save() }));
    draft.onChange = (own, typed) => this.#changed(own, typed);
    this.editor.onSelect = () => this.#selected();
    player.onShape = () => this.#timeline.refresh();
    player.onTime = (seconds) => {
      this.#follower.light(seconds);
      this.#timeline.show(seconds);
      this.#subtitles.follow(seconds);
    };
    button("#undo").onclick = () => this.undo();
    button("#redo").onclick = () => this.redo();
    button("#open-find").onclick = () => this.finder.open();
    this.#setFinished(false);
  }

  get closed() {
    return this.#closing.signal.aborted;
  }

  close() {
    this.#closing.abort();
    clearTimeout(this.#timer);
    this.#player.onTime = this.#player.onShape = this.editor.onSelect = () => {};
  }

  undo() {
    this.editor.show(this.draft.undo());
  }

  redo() {
    this.editor.show(this.draft.redo());
  }

  /** @param {string} text Is found, and the player goes to its first place. */
  goTo(text) {
    const place = this.finder.open(text)?.from;
    if (place) this.#player.seek(timeAt(this.draft.lines[place.line], place.offset));
  }

  /**
   * @param {Item} item As it is now. Calls must take turns.
   * @returns {Promise<void>} Settles once the draft has its text, and what other windows have saved.
   */
  async fetch({ state, segments, edits }) {
    if (this.closed) return;
    if (this.finished) {
      // After a failure, the next state asks again.
      if (edits !== this.#edits) await this.saver.fetchEdits(this.#edits).then(() => (this.#edits = edits), () => {});
      return;
    }
    const from = state === "done" ? 0 : this.draft.lines.length;
    if (state !== "done" && segments <= from) return;
    const more = await json(`${this.#path}/segments?from=${from}`);
    if (this.closed) return;
    const follows = state !== "done" && this.#follower.awaitsText;
    this.#setFinished(state === "done");
    this.draft.load(from, more);
    if (follows) element("#scroller").scrollTop = element("#scroller").scrollHeight;
  }

  /** @returns {Promise<string>} Settles once the app has the edits and has timed them, or with why it could not time them. */
  async settle() {
    await this.saver.save();
    return this.#time();
  }

  /** @param {boolean} finished */
  #setFinished(finished) {
    this.finished = this.editor.editable = this.finder.editable = this.#timeline.editable = finished;
    element("#ribbon").hidden = element("#line").hidden = !finished;
  }

  /**
   * @param {boolean} own
   * @param {boolean} [typed] A keystroke is not worth drawing the waveform again, which its saving does.
   */
  #changed(own, typed) {
    if (own) this.saver.secure();
    if (!this.closed) {
      this.#speakers.refresh();
      this.#rows.render();
      this.#follower.refresh();
      this.finder.refresh(own);
      this.inspector.refresh(this.#speakers.names);
      if (!typed) this.#timeline.refreshAfterText();
      clearTimeout(this.#timer);
      // After a failure, the next change tries again.
      if (this.finished) this.#timer = setTimeout(() => this.#catchUp().catch(() => {}), this.draft.canUndo ? settling : 0);
    }
    this.onChange();
  }

  #selected() {
    const [caret, lines] = [this.editor.selection?.from, this.editor.selectedLines.join()];
    if (caret && this.#player.paused) this.#timeline.show(timeAt(this.draft.lines[caret.line], caret.offset));
    if (lines === this.#selectedLines) return;
    this.#selectedLines = lines;
    this.inspector.refresh(this.#speakers.names);
    this.#timeline.refreshAfterText();
  }

  /** @returns {Promise<void>} Settles once all that the app derives from the text is up to date. */
  async #catchUp() {
    this.review.count();
    if (!this.saver.saved) return;
    const [leftOut] = await Promise.all([/** @type {Promise<Span[]>} */ (json(`${this.#path}/left-out`)), this.#subtitles.refresh()]);
    if (this.closed) return;
    this.review.leftOut = this.#timeline.leftOut = leftOut;
    this.review.count();
    this.#timeline.refresh();
    const asked = ++this.#asked;
    await this.#timing;
    if (asked === this.#asked && this.draft.lines.some(({ estimated }) => estimated)) this.#timing = this.#time().then(() => {});
  }

  /** @returns {Promise<string>} Why the model has not timed the typed words, if it has not. */
  #time() {
    return request(`${this.#path}/timing`, { method: "POST" }).then(() => "", (/** @type {Error} */ error) => error.message);
  }
}
