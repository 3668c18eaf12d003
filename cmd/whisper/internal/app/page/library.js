// The list of items, and the search in it.

import { json } from "./api.js";
import { element, input, setText, showShare, template } from "./dom.js";
import { status } from "./wording.js";

/** @import { Hit, Item } from "./api.js" */

const [list, search] = [element("#items"), input("#search")];
const newEntry = template("#item-template");

export class Library {
  /** @type {Item[]} */
  #items = [];
  #openID = "";
  /** @type {Map<string, Hit> | null} */
  #hits = null;
  /** @type {Map<string, HTMLElement>} Entries are kept between updates, and so is the focus in them. */
  #entries = new Map();

  /** What the last search depended on. */
  #searched = "";

  /** @param {(id: string, match: string) => void} onHit Is told of a click on an item whose text holds what was searched for. */
  constructor(onHit) {
    search.oninput = () => this.#search();
    list.onclick = (event) => {
      const id = /** @type {Element} */ (event.target).closest("a")?.hash.slice(1) ?? "";
      const match = this.#hits?.get(id)?.match;
      if (match) onHit(id, match);
    };
  }

  /**
   * @param {Item[]} items
   * @param {string} openID
   */
  update(items, openID) {
    [this.#items, this.#openID] = [items, openID];
    // After a failure, the next change asks again.
    if (this.#hits) this.#search().catch(() => {});
    const shown = items.filter((item) => this.#hits?.has(item.id) ?? true);
    this.#entries = new Map(shown.map((item) => [item.id, this.#fill(this.#entries.get(item.id) ?? newEntry(), item)]));
    [...this.#entries.values()].forEach((entry, i) => {
      if (list.children[i] !== entry) list.insertBefore(entry, list.children[i] ?? null);
    });
    while (list.children.length > shown.length) list.lastElementChild?.remove();
    const empty = this.#hits ? "Nothing matches." : "Your transcripts will be listed here.";
    element("#no-items").textContent = shown.length === 0 ? empty : "";
  }

  /**
   * @param {HTMLElement} entry
   * @param {Item} item
   * @returns {HTMLElement}
   */
  #fill(entry, item) {
    const [link, bar, quote] = [element("a", entry), element("progress", entry), element("q", entry)];
    const hit = this.#hits?.get(item.id);
    entry.dataset.state = item.state;
    link.setAttribute("href", `#${item.id}`);
    link.ariaCurrent = item.id === this.#openID ? "page" : null;
    setText(element("strong", entry), item.name);
    setText(element("small", entry), status(item) + (hit?.count ? ` · ${hit.count} found` : ""));
    bar.hidden = item.state !== "running";
    showShare(bar, item.share);
    quote.hidden = !hit?.count;
    if (hit && quote.dataset.hit !== JSON.stringify(hit)) {
      quote.dataset.hit = JSON.stringify(hit);
      quote.replaceChildren(hit.before, Object.assign(document.createElement("mark"), { textContent: hit.match }), hit.after);
    }
    return entry;
  }

  /** @returns {Promise<void>} */
  async #search() {
    const query = search.value.trim();
    const searched = JSON.stringify([query, this.#items.map(({ id, name, state, edits }) => [id, name, state, edits])]);
    if (searched === this.#searched) return;
    this.#searched = searched;
    /** @type {Hit[] | null} */
    const hits = query ? await json(`search?${new URLSearchParams({ query })}`) : null;
    if (searched !== this.#searched) return;
    this.#hits = hits && new Map(hits.map((hit) => [hit.id, hit]));
    this.update(this.#items, this.#openID);
  }
}
