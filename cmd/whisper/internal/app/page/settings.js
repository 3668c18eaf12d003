// The choice of model, language, vocabulary and speakers, and the model's download.

import { json, request } from "./api.js";
import { ask, button, element, find, input, showShare, template } from "./dom.js";
import { size } from "./wording.js";

/** @import { Choices, Offer, Settings, State } from "./api.js" */

/** @type {Record<string, string | undefined>} */
const descriptions = {
  tiny: "Fastest, for a rough draft",
  base: "Fast, for clear speech",
  small: "A balance for most computers",
  parakeet: "Very accurate, and quick without a GPU. 25 European languages",
  medium: "Accurate, slow without a GPU",
  turbo: "Very accurate, quick on a GPU",
  "large-v3": "Most accurate, and slowest",
};

const dialog = find("#settings", HTMLDialogElement);
const language = find("#language", HTMLSelectElement);
const translate = input("#translate");
const vocabulary = find("#vocabulary", HTMLTextAreaElement);
const prompt = find("#prompt", HTMLTextAreaElement);
const [diarize, speakerCount, speakerNames] = [input("#diarize"), input("#speaker-count"), input("#speaker-names")];
const newOffer = template("#model-template");

button("#retry-model").onclick = () => request("model", { method: "POST" });
button("#cancel-download").onclick = () => request("model", { method: "DELETE" });

element("#extent").oninput = diarize.onchange = (/** @type {Event} */ event) => {
  input("#part").checked ||= /** @type {HTMLInputElement} */ (event.target).type === "text";
  showChoices();
};

/** A stretch keeps the speakers that it has. */
function showChoices() {
  diarize.disabled = !element("#extent").hidden && input("#part").checked;
  element("#diarization").hidden = !diarize.checked || diarize.disabled;
  speakerCount.disabled = element("#diarization").hidden;
}

/** @type {(settings: Settings) => Promise<void>} On the first run, the recommended model is on offer. */
export const chooseSettings = (settings) => askSettings(settings, false, (chosen) => request("settings", { method: "PUT", body: JSON.stringify(chosen) }));

/**
 * @param {Settings} settings What the dialog starts with.
 * @param {boolean} retake Whether they are for transcribing the open item again.
 * @param {(chosen: Settings) => Promise<unknown>} take
 * @returns {Promise<void>} Settles once the dialog is open.
 */
export async function askSettings(settings, retake, take) {
  /** @type {Choices} */
  const { models, languages } = await json("choices");
  let chosen = models.find((offer) => (settings.model ? offer.name === settings.model : offer.recommended)) ?? models[0];
  const choose = (/** @type {Offer} */ offer) => {
    chosen = offer;
    translate.disabled = !offer.translates;
    translate.checked &&= offer.translates;
    language.disabled = prompt.disabled = !offer.steered;
    if (language.disabled) language.value = "";
    button("#save-settings").textContent = !offer.installed ? `Download ${size(offer.bytes)}` : retake ? "Transcribe" : "Save";
  };
  element("#settings-title").textContent = retake ? "Transcribe again" : settings.model ? "Settings" : "Choose a model";
  element("#extent").hidden = !dialog.toggleAttribute("data-item", retake);
  element("#models").replaceChildren(...models.map((offer) => describe(offer, offer === chosen, () => choose(offer))));
  language.replaceChildren(language.options[0], ...languages.map(({ code, name }) => new Option(name, code)));
  [language.value, translate.checked, vocabulary.value, prompt.value] = [settings.language, settings.translate, settings.vocabulary, settings.prompt];
  [diarize.checked, speakerCount.value, speakerNames.value] = [settings.speakers, String(settings.speakerCount || ""), settings.speakerNames];
  choose(chosen);
  showChoices();
  ask(dialog, () => take({
    model: chosen.name, language: language.value, translate: translate.checked, vocabulary: vocabulary.value, prompt: prompt.disabled ? "" : prompt.value,
    speakers: diarize.checked && !diarize.disabled, speakerCount: Math.trunc(Number(speakerCount.value)), speakerNames: speakerNames.value,
  }));
  input("#models :checked").focus();
}

/**
 * @param {Offer} offer
 * @param {boolean} checked
 * @param {() => void} onchange
 * @returns {HTMLElement}
 */
function describe(offer, checked, onchange) {
  const label = newOffer();
  Object.assign(input("input", label), { value: offer.name, checked, onchange });
  element("strong", label).textContent = offer.name;
  element("span", label).textContent = offer.recommended ? "Recommended for this computer" : (descriptions[offer.name] ?? "");
  element("small", label).textContent = offer.installed ? "Ready" : size(offer.bytes);
  return label;
}

/** @param {State} state */
export function showSettings({ settings, download, device, problem }) {
  const spoken = settings.language ? new Intl.DisplayNames("en", { type: "language" }).of(settings.language) : "any language";
  const summary = `${settings.model} · ${spoken}${settings.translate ? " → English" : ""}${settings.speakers ? " · speakers" : ""}`;
  element("#open-settings span").textContent = settings.model ? `Settings: ${summary}` : "Choose a model";
  element("#device").textContent = device ? `Running on ${device}` : "";
  element("#problem").hidden = !problem;
  element("#problem p").textContent = problem ?? "";
  button("#retry-model").hidden = !settings.model;
  element("#download").hidden = !download;
  if (download) {
    element("#download span").textContent = `Downloading ${download.model}: ${size(download.done)} of ${size(download.total)}`;
    showShare(element("#download progress"), download.done / download.total);
  }
}
