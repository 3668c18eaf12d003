// The export dialog.

import { request } from "./api.js";
import { find, input, toast } from "./dom.js";

/** @import { Desk } from "./desk.js" */

const dialog = find("#export", HTMLDialogElement);
const [format, preset] = [find("#format", HTMLSelectElement), find("#preset", HTMLSelectElement)];

/**
 * @param {string} path An item's routes.
 * @param {Desk} desk Has its edits.
 */
export function offerExport(path, desk) {
  dialog.onsubmit = () => download(path, desk).catch((/** @type {Error} */ error) => toast(`Not exported: ${error.message}`));
  find("#format [value=rttm]", HTMLOptionElement).disabled = !desk.draft.lines.some(({ speaker }) => speaker);
  dialog.showModal();
}

/**
 * @param {string} path
 * @param {Desk} desk
 * @returns {Promise<void>}
 */
async function download(path, desk) {
  const options = new URLSearchParams({ preset: preset.value, highlight: String(input("#highlight").checked), times: String(input("#times").checked) });
  const route = `${path}/export/${format.value}?${options}`;
  if (desk.draft.lines.some(({ estimated }) => estimated)) toast("Timing the edited lines…");
  const untimed = await desk.settle();
  const response = await request(route);
  const name = decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "");
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  toast(untimed ? `Exported ${name}, with estimates for the times of typed words: ${untimed}` : `Exported ${name}`);
}

function showFormatOptions() {
  for (const label of dialog.querySelectorAll("label")) {
    label.hidden = label.dataset.formats?.split(" ").includes(format.value) === false;
  }
}

format.onchange = showFormatOptions;
showFormatOptions();
