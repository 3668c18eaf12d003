// The recording that this page makes, which a reload ends.

import { request } from "./api.js";
import { button } from "./dom.js";
import { finish, record } from "./recorder.js";

/** @import { Item } from "./api.js" */
/** @import { Recording } from "./recorder.js" */

const cutOff = "recording";

/** @type {Recording | undefined} */
let current;

/** @type {Set<string>} The recordings that this page has ended. */
const ended = new Set();

let onEnd = () => {};

/** @param {() => void} listener Is called when this page's recording has ended. */
export function whenRecordingEnds(listener) {
  onEnd = listener;
}

export const isRecording = () => Boolean(current);

/**
 * @param {(id: string) => void} onStart
 * @returns {Promise<void>} Settles when the recording has ended.
 */
export async function startRecording(onStart) {
  button("#record").disabled = true;
  try {
    current = await record();
    onStart(current.place.recording);
    await current.ended;
  } finally {
    if (current) ended.add(current.place.recording);
    current = undefined;
    button("#record").disabled = false;
    onEnd();
  }
}

/** @returns {Promise<void>} Settles once the recording that a reload cut off, if any, has its end. */
export async function finishCutOffRecording() {
  const place = sessionStorage.getItem(cutOff);
  if (place) await finish(JSON.parse(place));
  sessionStorage.removeItem(cutOff);
}

/** @type {(item: Item) => string} */
const recordingOf = (item) => item.continues?.recording ?? item.id;

/** @type {(item: Item) => boolean} */
const isCurrent = (item) => recordingOf(item) === current?.place.recording;

/**
 * @param {Item} item As the app last told of it.
 * @param {boolean} offline
 * @returns {Item} The same, with what this page has since learnt of its recording.
 */
export function asKnownHere(item, offline) {
  if (item.state !== "recording" || isCurrent(item)) return item;
  return ended.has(recordingOf(item)) ? { ...item, state: "stopped" } : { ...item, stalled: item.stalled || offline };
}

/**
 * Ends an item's recording. One that this page does not make was left behind by another.
 * @param {Item} item
 * @returns {Promise<void>}
 */
export async function stopRecording(item) {
  if (isCurrent(item)) current?.stop();
  else await request(`items/${item.id}/sound?last=true`, { method: "POST" });
}

/** @param {Item[]} items The microphone is closed once another window has stopped its item. */
export function followRecording(items) {
  if (items.some((item) => item.stopped && isCurrent(item))) current?.stop();
}

addEventListener("pagehide", () => current && sessionStorage.setItem(cutOff, JSON.stringify(current.place)));
