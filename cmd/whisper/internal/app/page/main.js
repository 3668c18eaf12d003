// Joins the parts of the page, and decides which item is open.

import { watch } from "./api.js";
import { button, element, find, toast } from "./dom.js";
import { bindKeys } from "./keys.js";
import { nextAddress, openOutbox } from "./letters.js";
import { Library } from "./library.js";
import { listenAfterClick } from "./listening.js";
import { Player } from "./player.js";
import { asKnownHere, finishCutOffRecording, followRecording, isRecording, startRecording, whenRecordingEnds } from "./recording.js";
import { editsAtRisk } from "./saver.js";
import { chooseSettings, showSettings } from "./settings.js";
import { acceptFiles, isCopying } from "./uploads.js";
import { offerRetake, offerScript } from "./versions.js";
import { Viewer } from "./viewer.js";
import { showVoices } from "./voices.js";

/** @import { State } from "./api.js" */

const [library, player] = [new Library(openHit), new Player()];
/** @type {State | undefined} */
let state;
/** @type {Viewer | undefined} */
let viewer;

/** Brings the page up to date with the state, and with the item that the address names. */
function show() {
  if (!state) return;
  const items = state.items.map((item) => asKnownHere(item, !element("#offline").hidden));
  const item = items.find(({ id }) => `#${id}` === location.hash);
  const same = item && viewer?.item.id === item.id && viewer.item.run === item.run;
  if (!same) viewer?.close();
  showSettings(state);
  showVoices(state.voices ?? []);
  library.update(items, item?.id ?? "");
  element("#unread").hidden = !state.unread;
  element("#unread").textContent = state.unread ?? "";
  document.title = item ? `${item.name} – Whisper` : "Whisper";
  element("#welcome").hidden = Boolean(item);
  element("#document").hidden = !item;
  if (same) {
    void viewer?.update(item);
    return;
  }
  viewer = item && new Viewer(item, player);
  if (item) void viewer?.update(item);
  else player.load("");
}

/**
 * @param {string} id
 * @param {string} match
 */
function openHit(id, match) {
  location.hash = id;
  show();
  void viewer?.goTo(match);
}

let movingOn = false;

/** Goes to the launch that has taken this one's place, once nothing is left that only this page has. */
async function moveOn() {
  const busy = () => movingOn || isRecording() || isCopying() || editsAtRisk() || viewer?.desk.saver.saved === false;
  const address = busy() ? undefined : await nextAddress();
  if (!address || busy()) return;
  movingOn = document.body.inert = true;
  location.replace(`${address}?${new URLSearchParams({ at: String(player.position) })}${location.hash}`);
}

/** Takes up the place that moveOn left. */
function takePlace() {
  const at = Number(new URLSearchParams(location.search).get("at"));
  if (at > 0) player.seek(at);
  history.replaceState(null, "", location.pathname + location.hash);
}

/** @param {string} id An item to open, unless the user is in the middle of something with another. */
function offer(id) {
  if (!document.querySelector("[data-item][open]")) location.hash = id;
}

acceptFiles(() => state && !state.settings.model && chooseSettings(state.settings), (id) => isRecording() || offer(id));
bindKeys(() => viewer?.desk, player);
listenAfterClick(element("#rows"), () => player.toggle(), () => viewer?.desk.editor.type([" "]));

whenRecordingEnds(show);
addEventListener("hashchange", show);
addEventListener("unhandledrejection", (event) => toast(event.reason?.message ?? String(event.reason)));
addEventListener("beforeunload", (event) => {
  if (isRecording() || isCopying() || editsAtRisk()) event.preventDefault();
  // What does not arrive is in the outbox.
  viewer?.desk.saver.save().catch(() => {});
});

button("#record").onclick = () => (state && !state.settings.model ? chooseSettings(state.settings) : startRecording(offer));
button("#open-keys").onclick = () => find("#keys", HTMLDialogElement).showModal();
button("#again").onclick = () => state && viewer && offerRetake(viewer, state.settings);
button("#open-script").onclick = () => viewer && offerScript(viewer);
button("#back").onclick = () => (location.hash = "");
button("#open-settings").onclick = () => state && chooseSettings(state.settings);
for (const closer of document.querySelectorAll("[data-close]")) {
  closer.addEventListener("click", () => closer.closest("dialog")?.close());
}

void openOutbox();
void finishCutOffRecording();
void watch(
  (next) => {
    element("#offline").hidden = true;
    if (!state && !next.settings.model) void chooseSettings(next.settings);
    state = next;
    followRecording(next.items);
    show();
    if (location.search) takePlace();
  },
  (expired) => {
    if (element("#offline").hidden) {
      element("#offline").hidden = false;
      show();
    }
    element("#offline").textContent = expired
      ? "Whisper has been started again. What you type or record here reaches it, and this window follows once that is saved."
      : "Whisper has stopped. What you type or record is kept by the browser, and saved when you start it again.";
    // A program that is not this library's gives no address.
    if (expired) moveOn().catch(() => {});
  },
);
