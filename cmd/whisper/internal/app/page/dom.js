// What every part of the page needs of the document.

/**
 * Returns the element that a selector names, which must exist and be of the given type.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [parent]
 * @returns {T}
 */
export function find(selector, type, parent = document) {
  const found = parent.querySelector(selector);
  if (!(found instanceof type)) throw new TypeError(`${selector} is not an ${type.name}`);
  return found;
}

/** @type {(selector: string, parent?: ParentNode) => HTMLElement} */
export const element = (selector, parent) => find(selector, HTMLElement, parent);

/** @type {(selector: string) => HTMLButtonElement} */
export const button = (selector) => find(selector, HTMLButtonElement);

/** @type {(selector: string, parent?: ParentNode) => HTMLInputElement} */
export const input = (selector, parent) => find(selector, HTMLInputElement, parent);

/**
 * Returns a function that makes copies of a template's element.
 * @param {string} selector
 * @returns {() => HTMLElement}
 */
export function template(selector) {
  const original = element("*", find(selector, HTMLTemplateElement).content);
  return () => /** @type {HTMLElement} */ (original.cloneNode(true));
}

/**
 * Sets a progress bar, which sweeps while the share is negative.
 * @param {HTMLElement} bar
 * @param {number} share
 */
export function showShare(bar, share) {
  if (share >= 0) bar.setAttribute("value", String(share));
  else bar.removeAttribute("value");
}

let toastTimer = 0;

/** @param {string} message Is shown for long enough to read it. */
export function toast(message) {
  element("#toast").textContent = message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => element("#toast").replaceChildren(), 2000 + 60 * message.length);
}

/**
 * Makes the set of ranges that ::highlight(name) styles. Marking text so leaves the text being edited alone.
 * @param {string} name
 * @returns {Highlight}
 */
export function highlight(name) {
  const found = new Highlight();
  CSS.highlights.set(name, found);
  return found;
}

/**
 * @param {HTMLCanvasElement} canvas
 * @returns {CanvasRenderingContext2D} Blank, and in CSS pixels.
 */
export function fitCanvas(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.reset();
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

const dark = matchMedia("(prefers-color-scheme: dark)");
/** @type {Map<string, string>} */
const colours = new Map();

/**
 * @param {string} name One of the style sheet's colours.
 * @returns {string} Its value in the scheme that is in force, for a canvas.
 */
export function colour(name) {
  const [key, probe] = [`${name} ${dark.matches}`, element("#probe")];
  if (!colours.has(key)) {
    probe.style.color = `var(--${name})`;
    colours.set(key, getComputedStyle(probe).color);
  }
  return colours.get(key) ?? "";
}

/**
 * Opens a dialog that stays until its form is taken, so that what is refused can be mended.
 * @param {HTMLDialogElement} dialog
 * @param {() => Promise<unknown>} take
 */
export function ask(dialog, take) {
  const [refusal, submit] = [element(".error", dialog), find("footer .primary", HTMLButtonElement, dialog)];
  refusal.textContent = "";
  dialog.onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled === "true") return;
    [submit.ariaDisabled, refusal.textContent] = ["true", ""];
    await take().then(() => dialog.close(), (/** @type {Error} */ error) => (refusal.textContent = error.message));
    submit.ariaDisabled = "false";
  };
  dialog.showModal();
}

/**
 * Leaves text that is already right alone, so that the page is not laid out again.
 * @param {HTMLElement} target
 * @param {string} text
 */
export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}
