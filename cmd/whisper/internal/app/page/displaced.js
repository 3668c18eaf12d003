// Text that was overwritten when two windows changed the same words, and what the user makes of it.

import { request } from "./api.js";
import { element, template } from "./dom.js";
import { inserting, newLine } from "./model/changes.js";
import { clock } from "./wording.js";

/** @import { Item } from "./api.js" */
/** @import { Desk } from "./desk.js" */

const list = element("#displaced");
const newEntry = template("#displaced-template");

/**
 * @param {Item} item
 * @param {Desk} desk Has its text.
 */
export function showDisplaced(item, { draft, saver, finished }) {
  const texts = (finished && item.displaced) || [];
  const keys = texts.map(({ key }) => key).join();
  list.hidden = texts.length === 0;
  if (keys === list.dataset.keys) return;
  list.dataset.keys = keys;
  list.replaceChildren(...texts.map(({ key, index, start, text }) => {
    const entry = newEntry();
    const dismiss = () => request(`items/${item.id}/displaced/${key}`, { method: "DELETE" });
    element("time", entry).textContent = clock(draft.lines[draft.indexOf(index)]?.start ?? start);
    element("q", entry).textContent = text.trim();
    element(".dismiss", entry).onclick = dismiss;
    element(".restore", entry).onclick = async () => {
      const [patch, previous] = [{ text: text.trimStart() }, draft.lines.findLast((line) => line.start <= start)];
      draft.change(draft.indexOf(index) >= 0 ? [{ key: index, patch }] : inserting([newLine(previous, { ...patch, start, end: start })], previous));
      await saver.save();
      await dismiss();
    };
    return entry;
  }));
}
