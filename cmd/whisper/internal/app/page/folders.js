// The recordings in what is dropped on the page.

import { json } from "./api.js";
import { toast } from "./dom.js";

const byName = new Intl.Collator(undefined, { numeric: true });

/**
 * Must be called during the drop, after which the browser empties the transfer.
 * @param {DataTransfer} transfer
 * @returns {Promise<File[]>} Each file that was dropped itself, and the recordings in each folder.
 */
export async function droppedFiles(transfer) {
  const dropped = [...transfer.items].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const files = [];
  for (const { entry, file } of dropped) {
    if (entry?.isDirectory) {
      const found = await recordingsIn(entry);
      if (found.length === 0) toast(`${entry.name} holds no audio or video files`);
      files.push(...found);
    } else if (file) {
      files.push(file);
    }
  }
  return files;
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<File[]>} In order of name, without hidden files.
 */
async function recordingsIn(entry) {
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject));
    return (await json(`recognize?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: await file.slice(0, 4096).arrayBuffer() })) ? [file] : [];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const children = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) break;
    children.push(...batch.filter(({ name }) => !name.startsWith(".")));
  }
  const files = [];
  for (const child of children.sort((a, b) => byName.compare(a.name, b.name))) files.push(...(await recordingsIn(child)));
  return files;
}
