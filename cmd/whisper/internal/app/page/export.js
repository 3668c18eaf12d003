// The export dialog.

import { request } from "./api.js";
import { find, input, toast } from "./dom.js";

const dialog = find("#export", HTMLDialogElement);
const [format, preset] = [find("#format", HTMLSelectElement), find("#preset", HTMLSelectElement)];

/**
 * @param {string} path An item's routes.
 * @param {() => Promise<void>} save Settles once the app has its edits.
 */
export function offerExport(path, save) {
  dialog.onsubmit = () => download(path, save).catch((/** @type {Error} */ error) => toast(`Not exported: ${error.message}`));
  dialog.showModal();
}

/**
 * @param {string} path
 * @param {() => Promise<void>} save
 * @returns {Promise<void>}
 */
async function download(path, save) {
  const options = new URLSearchParams({ preset: preset.value, highlight: String(input("#highlight").checked), times: String(input("#times").checked) });
  const route = `${path}/export/${format.value}?${options}`;
  await save();
  const response = await request(route);
  const name = decodeURIComponent(response.headers.get("Content-Disposition")?.split("''")[1] ?? "");
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function showFormatOptions() {
  for (const label of dialog.querySelectorAll("label")) {
    label.hidden = label.dataset.formats?.split(" ").includes(format.value) === false;
  }
}

format.onchange = showFormatOptions;
showFormatOptions();
