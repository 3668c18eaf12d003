// New versions of the open item: transcribed again, or with a script aligned. Each is an item of its own.

import { json } from "./api.js";
import { ask, find, input } from "./dom.js";
import { parseStamp, stamp } from "./model/times.js";
import { askSettings } from "./settings.js";

/** @import { Settings } from "./api.js" */
/** @import { Viewer } from "./viewer.js" */

/**
 * @param {Viewer} viewer
 * @param {string} route
 * @param {BodyInit} body
 * @returns {Promise<void>} Settles once the new item is open.
 */
async function make({ item, desk }, route, body) {
  await desk.saver.save();
  /** @type {{id: string}} */
  const { id } = await json(`items/${item.id}/${route}`, { method: "POST", body });
  if (!desk.closed) location.hash = id;
}

/**
 * Offers the lines that are selected as the stretch.
 * @param {Viewer} viewer
 * @param {Settings} settings The app's.
 * @returns {Promise<void>}
 */
export function offerRetake(viewer, settings) {
  const [{ item, desk }, start, end] = [viewer, input("#part-from"), input("#part-to")];
  const [[first, last], { selection }, { lines }] = [desk.editor.selectedLines, desk.editor, desk.draft];
  [start.value, end.value] = [stamp(last < first ? 0 : lines[first].start), stamp(lines[last]?.end ?? item.duration)];
  input(JSON.stringify(selection?.from) === JSON.stringify(selection?.to) ? "#whole" : "#part").checked = true;
  return askSettings(item.retake?.settings ?? settings, true, async (chosen) => {
    const [from, to] = input("#part").checked ? [parseStamp(start.value), parseStamp(end.value)] : [0, 0];
    if (input("#part").checked && !(from < to)) throw new Error("Write the stretch’s start and its later end as 1:05.250");
    await make(viewer, "retake", JSON.stringify({ settings: chosen, from, to }));
  });
}

/** @param {Viewer} viewer */
export function offerScript(viewer) {
  const [text, file] = [find("#script-text", HTMLTextAreaElement), input("#script-file")];
  text.value = file.value = "";
  text.oninput = () => (file.value = "");
  file.onchange = () => (text.value = "");
  ask(find("#script", HTMLDialogElement), () => make(viewer, "script", file.files?.[0] ?? text.value));
}
