// Files on their way into the library.

import { upload } from "./api.js";
import { button, element, input, showShare, toast } from "./dom.js";
import { droppedFiles } from "./folders.js";

/** Files are copied one at a time, so that the first can be transcribed meanwhile. */
let copying = Promise.resolve();
let filesToCopy = 0;
/** Counts what the user does. */
let actions = 0;

export const isCopying = () => filesToCopy > 0;

/**
 * Takes files and folders that are dropped or chosen.
 * @param {() => void} onAdded
 * @param {(id: string) => void} open Gets the first of them, unless the user has turned to something else meanwhile.
 */
export function acceptFiles(onAdded, open) {
  const add = (/** @type {Iterable<File>} */ files, before = actions) => {
    [...files].forEach((file, i) => {
      filesToCopy++;
      copying = copying.then(async () => {
        const id = await copy(file);
        if (id && i === 0 && actions === before) open(id);
      });
    });
    onAdded();
  };
  // The first run's dialog is part of adding a file.
  for (const type of ["pointerdown", "keydown", "hashchange"]) {
    addEventListener(type, () => document.querySelector("#settings[open]") || actions++, true);
  }
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    element("#drop").hidden = false;
  });
  addEventListener("dragleave", (event) => (element("#drop").hidden ||= !event.relatedTarget));
  addEventListener("drop", async (event) => {
    element("#drop").hidden = true;
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    const before = actions;
    add(await droppedFiles(event.dataTransfer), before);
  });
  const chooser = input("#files");
  button("#add").onclick = button("#choose").onclick = () => chooser.click();
  chooser.onchange = () => {
    add(chooser.files ?? []);
    chooser.value = "";
  };
}

/**
 * @param {File} file
 * @returns {Promise<string | undefined>} The new item's id.
 */
async function copy(file) {
  element("#upload").hidden = false;
  element("#upload span").textContent = `Copying ${file.name}`;
  try {
    return await upload(file, (share) => showShare(element("#upload progress"), share));
  } catch (error) {
    toast(/** @type {Error} */ (error).message);
    return undefined;
  } finally {
    element("#upload").hidden = --filesToCopy === 0;
  }
}
