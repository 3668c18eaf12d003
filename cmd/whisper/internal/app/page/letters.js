// Seals letters for the outbox, and has those that earlier launches' pages left delivered.

import { json } from "./api.js";
import { deliver } from "./outbox.js";

/** @import { Letter } from "./outbox.js" */

/** @type {Promise<CryptoKey> | undefined} */
let key;

/** @returns {Promise<CryptoKey>} This launch's key, which is never stored in the browser. */
function fetchKey() {
  key ??= (async () => {
    /** @type {{key: string, ports: number[]}} */
    const postbox = await json("postbox", { method: "POST" });
    // Storage belongs to a port, so only a frame from the same port can reach it.
    for (const port of postbox.ports) {
      const frame = Object.assign(document.createElement("iframe"), { hidden: true, src: `http://127.0.0.1:${port}/letters` });
      frame.sandbox.add("allow-scripts", "allow-same-origin");
      document.body.append(frame);
    }
    return crypto.subtle.importKey("raw", Uint8Array.from(atob(postbox.key), (c) => c.charCodeAt(0)), "AES-GCM", false, ["encrypt", "decrypt"]);
  })();
  key.catch(() => (key = undefined));
  return key;
}

/** @returns {Promise<unknown>} Settles once the page can seal, and has tried to deliver what it left before a reload. */
export const openOutbox = () => Promise.allSettled([fetchKey(), deliver()]);

/**
 * @param {string} stream
 * @param {number} serial
 * @param {object} content
 * @param {Uint8Array} [sound]
 * @returns {Promise<Letter>}
 */
export async function seal(stream, serial, content, sound = new Uint8Array()) {
  const [receipt, iv] = [crypto.randomUUID(), crypto.getRandomValues(new Uint8Array(12))];
  const head = new TextEncoder().encode(`${JSON.stringify({ receipt, ...content })}\n`);
  const secret = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await fetchKey(), join(head, sound));
  return { stream, serial, receipt, sealed: join(iv, new Uint8Array(secret)) };
}

/** @returns {Promise<string | undefined>} The address of the launch that now holds this port. Only one with this page's key can give it. */
export async function nextAddress() {
  const { sealed, receipt } = await seal("", 0, { follow: true });
  const answer = new Uint8Array(await (await fetch("/letters", { method: "POST", body: sealed })).arrayBuffer());
  const opened = await crypto.subtle.decrypt({ name: "AES-GCM", iv: answer.subarray(0, 12) }, await fetchKey(), answer.subarray(12));
  const [echo, address] = new TextDecoder().decode(opened).split(" ");
  return echo === receipt ? address : undefined;
}

/**
 * @param {Uint8Array} first
 * @param {Uint8Array} second
 * @returns {Uint8Array<ArrayBuffer>}
 */
function join(first, second) {
  const joined = new Uint8Array(first.length + second.length);
  joined.set(first);
  joined.set(second, first.length);
  return joined;
}
