// Recording from the microphone.

import { json } from "./api.js";
import { find } from "./dom.js";
import { seal } from "./letters.js";
import { deliver, keep, post } from "./outbox.js";

/**
 * @typedef {object} Place Where a recording's next samples belong.
 * @property {string} recording The id of the item that it began in.
 * @property {number} rate
 * @property {number} from In bytes.
 *
 * @typedef {object} Recording
 * @property {Place} place
 * @property {() => void} stop
 * @property {Promise<void>} ended Settles once it is stopped and all in the outbox, or on a failure.
 */

const level = find("#level", HTMLMeterElement);

/**
 * Starts a recording, whose sound goes through the outbox to the app as it comes.
 * @returns {Promise<Recording>}
 */
export async function record() {
  const context = new AudioContext();
  /** @type {MediaStreamTrack[]} */
  let tracks = [];
  const release = () => {
    for (const track of tracks) track.stop();
    return context.close();
  };
  try {
    await context.audioWorklet.addModule("capture.js");
    const capture = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
    const microphone = await navigator.mediaDevices.getUserMedia({ audio: { echoCancellation: false } }).catch((cause) => {
      throw new Error(`The microphone cannot be used: ${cause.message}`, { cause });
    });
    // The port holds the first sound until the app has made an item for it.
    context.createMediaStreamSource(microphone).connect(capture);
    const stop = () => capture.port.postMessage("stop");
    tracks = microphone.getTracks();
    tracks[0].onended = stop;
    const place = await begin(context.sampleRate);
    return { place, stop, ended: relay(capture.port, place).finally(release) };
  } catch (error) {
    await release();
    throw error;
  }
}

/**
 * Ends a recording after all of its sound that is in the outbox.
 * @param {Place} place
 * @returns {Promise<void>}
 */
export async function finish(place) {
  await send(await seal(place.recording, Number.MAX_SAFE_INTEGER, { sound: { ...place, last: true } }));
}

/** @type {(letter: import("./outbox.js").Letter) => Promise<void>} */
const send = (letter) => keep(letter).then(() => void deliver(), () => postDirectly(letter));

/**
 * @param {number} rate
 * @returns {Promise<Place>} The start of a new item.
 */
async function begin(rate) {
  /** @type {{id: string}} */
  const { id } = await json(`recordings?rate=${rate}`, { method: "POST" });
  return { recording: id, rate, from: 0 };
}

/**
 * Puts a worklet's samples in the outbox in order, until its last.
 * @param {MessagePort} port
 * @param {Place} place Moves past the samples that are in it.
 * @returns {Promise<void>}
 */
function relay(port, place) {
  let sent = Promise.resolve();
  return new Promise((resolve, reject) => {
    port.onmessage = (/** @type {MessageEvent<{samples: Int16Array<ArrayBuffer>, last: boolean}>} */ { data: { samples, last } }) => {
      level.value = Math.sqrt(samples.reduce((peak, sample) => Math.max(peak, Math.abs(sample)), 0) / 32768);
      sent = sent.then(async () => {
        await send(await seal(place.recording, place.from, { sound: { ...place, last } }, new Uint8Array(samples.buffer)));
        place.from += samples.byteLength;
      });
      sent.then(() => last && resolve(), reject);
    };
  });
}

/**
 * Sends a letter that the browser has no storage for, though never ahead of those that it has.
 * @param {import("./outbox.js").Letter} letter
 * @returns {Promise<void>}
 */
async function postDirectly(letter) {
  if (!(await deliver().catch(() => true))) throw new Error("The recording has stopped: Whisper does not answer, and the browser’s storage is full");
  await post(letter);
}
