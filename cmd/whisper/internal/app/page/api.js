// The app's routes. They are relative, since the page's own address holds the token.

/**
 * @typedef {{start: number, end: number, spoken: number, lines: string[], rules?: string[]}} Cue
 * @typedef {{writer: string, serial: number, name: string}} Renaming
 * @typedef {{model: string, language: string, translate: boolean, vocabulary: string, prompt: string, speakers: boolean, speakerCount: number, speakerNames: string}} Settings
 * @typedef {{key: string, name: string, kept: boolean}} Voice
 * @typedef {{name: string, bytes: number, installed: boolean, translates: boolean, recommended: boolean, steered: boolean}} Offer
 * @typedef {{models: Offer[], languages: {code: string, name: string}[]}} Choices
 * @typedef {{id: string, count: number, before: string, match: string, after: string}} Hit
 *
 * @typedef {object} Item
 * @property {string} id
 * @property {string} name
 * @property {"queued" | "running" | "recording" | "stopped" | "cancelled" | "failed" | "done"} state Only the page calls one stopped, until the app has heard of it.
 * @property {string} added
 * @property {number} duration
 * @property {string} language
 * @property {string} model
 * @property {string} [error]
 * @property {string[]} [notices]
 * @property {{key: string, index: number, start: number, text: string}[]} [displaced] Text that a window overwrote without having seen it.
 * @property {{recording: string}} [continues] The recording that it is the rest of.
 * @property {{settings: Settings}} [retake] How it was transcribed again.
 * @property {boolean} [stopped] Whether its recording was ended on purpose.
 * @property {boolean} [stalled] Whether its recording's sound has ceased to come.
 * @property {number} edits Counts the changes of the finished text.
 * @property {number} run Changes when the text starts again from the beginning.
 * @property {number} segments
 * @property {number} share From 0 to 1, or negative while unknown.
 * @property {number} secondsLeft Negative while unknown.
 * @property {string} [partial]
 *
 * @typedef {object} State
 * @property {number} revision
 * @property {Item[]} items
 * @property {Settings} settings
 * @property {Voice[]} [voices]
 * @property {{model: string, done: number, total: number}} [download]
 * @property {string} [device]
 * @property {string} [problem]
 * @property {string} [unread] Why some of the library's items are not listed.
 */

/** The app's answer to a request that it did not carry out. */
export class RefusedError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    /** The page's token is of an earlier launch. */
    this.expired = status === 403;
    /** The item has been deleted. */
    this.gone = status === 404;
  }
}

/**
 * Makes a request, and throws the server's message if it is refused.
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Response>}
 */
export async function request(path, init) {
  const response = await fetch(`api/${path}`, init).catch((cause) => {
    throw new Error("Whisper does not answer", { cause });
  });
  if (!response.ok) throw new RefusedError(response.status, (await response.text()).trim());
  return response;
}

/**
 * @template T
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<T>}
 */
export async function json(path, init) {
  return /** @type {Promise<T>} */ ((await request(path, init)).json());
}

/**
 * Copies a file into the library. Unlike fetch, XMLHttpRequest reports how much is sent.
 * @param {File} file
 * @param {(share: number) => void} onProgress
 * @returns {Promise<string>} The new item's id.
 */
export function upload(file, onProgress) {
  return new Promise((resolve, reject) => {
    const transfer = new XMLHttpRequest();
    transfer.open("POST", `api/items?${new URLSearchParams({ name: file.name })}`);
    transfer.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    transfer.onerror = () => reject(new Error(`${file.name} could not be copied`));
    transfer.onload = () => {
      if (transfer.status === 200) resolve(JSON.parse(transfer.responseText).id);
      else reject(new Error(`${file.name}: ${transfer.responseText.trim()}`));
    };
    transfer.send(file);
  });
}

/**
 * Follows the app's state for as long as the page is open.
 * @param {(state: State) => void} onState
 * @param {(expired: boolean) => void} onLost Is called while the app does not answer, or is a later launch.
 * @returns {Promise<never>}
 */
export async function watch(onState, onLost) {
  for (let revision = 0; ; ) {
    const lose = (/** @type {unknown} */ error) => onLost(error instanceof RefusedError && error.expired);
    const state = await /** @type {Promise<State>} */ (json(`state?after=${revision}`)).catch(lose);
    revision = state ? state.revision : 0;
    if (state) onState(state);
    await new Promise((resolve) => setTimeout(resolve, state ? 100 : 1000));
  }
}
