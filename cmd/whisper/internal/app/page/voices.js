// Known voices: the list in the settings, and the dialog that adds one.

import { request } from "./api.js";
import { ask, button, element, find, input, template, toast } from "./dom.js";

/** @import { Voice } from "./api.js" */

const [dialog, list] = [find("#voice", HTMLDialogElement), element("#voices")];
const [name, file, keep] = [input("#voice-name"), input("#voice-file"), input("#voice-keep")];
const newEntry = template("#voice-template");

button("#add-voice").onclick = () => offerVoice();

/** @param {{speaker: string, path: string, save: () => Promise<void>}} [heard] A speaker of an item, whose lines are the sample in place of a file. */
export function offerVoice(heard) {
  [name.value, file.value, keep.checked] = [heard?.speaker ?? "", "", false];
  name.readOnly = file.disabled = element("#voice-sample").hidden = Boolean(heard);
  ask(dialog, async () => {
    const options = new URLSearchParams({ name: name.value, keep: String(keep.checked) });
    await heard?.save();
    await request(heard ? `${heard.path}/voice?${options}` : `voices?${options}`, { method: "POST", body: file.files?.[0] });
    toast(`The voice of ${name.value} is known`);
  });
}

/** @param {Voice[]} voices */
export function showVoices(voices) {
  const keys = voices.map(({ key }) => key).join();
  if (keys === list.dataset.keys) return;
  list.dataset.keys = keys;
  list.replaceChildren(...voices.map(({ key, name, kept }) => {
    const entry = newEntry();
    element("bdi", entry).textContent = name;
    element("small", entry).textContent = kept ? "Kept" : "Until Whisper is closed";
    element("button", entry).ariaLabel = `Forget the voice of ${name}`;
    element("button", entry).onclick = () => {
      button("#add-voice").focus();
      return request(`voices/${key}`, { method: "DELETE" });
    };
    return entry;
  }));
}
