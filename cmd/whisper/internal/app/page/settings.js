// The choice of model, language and vocabulary, and the model's download.

import { json, request } from "./api.js";
import { button, element, find, input, showShare, template } from "./dom.js";
import { size } from "./wording.js";

/** @import { Choices, Offer, Settings, State } from "./api.js" */

/** @type {Record<string, string | undefined>} */
const descriptions = {
  tiny: "Fastest, for a rough draft",
  base: "Fast, for clear speech",
  small: "A balance for most computers",
  medium: "Accurate, slow without a GPU",
  turbo: "Very accurate, quick on a GPU",
  "large-v3": "Most accurate, and slowest",
};

const dialog = find("#settings", HTMLDialogElement);
const language = find("#language", HTMLSelectElement);
const translate = input("#translate");
const vocabulary = find("#vocabulary", HTMLTextAreaElement);
const refusal = element("#refusal");
const newOffer = template("#model-template");

button("#retry-model").onclick = () => request("model", { method: "POST" });
button("#cancel-download").onclick = () => request("model", { method: "DELETE" });

/**
 * Opens the dialog. On the first run, the recommended model is on offer.
 * @param {Settings} settings
 * @returns {Promise<void>}
 */
export async function chooseSettings(settings) {
  /** @type {Choices} */
  const { models, languages } = await json("choices");
  let chosen = models.find((offer) => (settings.model ? offer.name === settings.model : offer.recommended)) ?? models[0];
  const choose = (/** @type {Offer} */ offer) => {
    chosen = offer;
    translate.disabled = !offer.translates;
    translate.checked &&= offer.translates;
    button("#save-settings").textContent = offer.installed ? "Save" : `Download ${size(offer.bytes)}`;
  };
  element("#models").replaceChildren(...models.map((offer) => describe(offer, offer === chosen, () => choose(offer))));
  language.replaceChildren(language.options[0], ...languages.map(({ code, name }) => new Option(name, code)));
  [language.value, translate.checked] = [settings.language, settings.translate];
  [vocabulary.value, refusal.textContent] = [settings.vocabulary, ""];
  choose(chosen);
  // The dialog stays open until the settings are saved, so that a list that is refused can be mended.
  dialog.onsubmit = (event) => {
    event.preventDefault();
    const body = JSON.stringify({ model: chosen.name, language: language.value, translate: translate.checked, vocabulary: vocabulary.value });
    return request("settings", { method: "PUT", body }).then(
      () => dialog.close(),
      (/** @type {Error} */ error) => (refusal.textContent = error.message),
    );
  };
  dialog.showModal();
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
  const summary = `${settings.model} · ${spoken}${settings.translate ? " → English" : ""}`;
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
