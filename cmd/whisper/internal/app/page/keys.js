// The keys that work all over the page, and so without leaving the text.

/** @import { Desk } from "./desk.js" */
/** @import { Player } from "./player.js" */

// Seconds.
const skip = 3;

/**
 * @param {KeyboardEvent} event
 * @returns {string} The key's Latin letter or name. In a layout of another script, and for digits, its place on the keyboard decides.
 */
function nameOf({ key, code }) {
  if (/^Digit/.test(code) && !/^[,.]$/.test(key)) return code.slice(-1);
  if (/^[ -~]+$/.test(key)) return key.toLowerCase();
  return { Comma: ",", Period: "." }[code] ?? code.replace(/^Key/, "").toLowerCase();
}

/**
 * @param {KeyboardEvent} event
 * @param {Desk} desk
 * @param {Player} player
 * @returns {(() => void) | undefined} What the key does to the open item.
 */
function shortcut(event, desk, player) {
  const target = /** @type {HTMLElement} */ (event.target);
  // With Alt, Ctrl may be AltGr, which types.
  if (target.closest("dialog") || event.altKey || event.isComposing) return undefined;
  if (!event.ctrlKey && !event.metaKey) {
    return event.key === " " && !target.isContentEditable && !target.closest("input, button, select") ? () => player.toggle() : undefined;
  }
  const [key, shift] = [nameOf(event), event.shiftKey];
  const playFromCaret = () => {
    desk.editor.seekToCaret();
    player.play();
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const anywhere = {
    enter: shift ? playFromCaret : () => player.toggle(),
    ",": () => player.changeSpeed(-1),
    ".": () => player.changeSpeed(1),
    ...(!shift && {
      j: () => player.seek(player.position - skip),
      k: () => player.toggle(),
      l: () => player.seek(player.position + skip),
      f: () => desk.finder.open(),
    }),
  };
  if (anywhere[key] || !desk.finished || target.closest("input, select")) return anywhere[key];
  if (/^[1-9]$/.test(key)) return () => desk.inspector.moveToSpeaker(Number(key));
  if (shift) return { z: () => desk.redo(), d: () => desk.review.go(-1), k: () => desk.editor.deleteLines() }[key];
  return {
    z: () => desk.undo(),
    y: () => desk.redo(),
    d: () => desk.review.go(1),
    i: () => desk.inspector.setTime("start", player.position),
    o: () => desk.inspector.setTime("end", player.position),
    b: () => desk.inspector.toggleBreak(),
  }[key];
}

/**
 * @param {() => Desk | undefined} openDesk
 * @param {Player} player
 */
export function bindKeys(openDesk, player) {
  addEventListener("keydown", (event) => {
    const desk = openDesk();
    const action = desk && shortcut(event, desk, player);
    if (action) event.preventDefault();
    action?.();
  });

  // The browser has one history for the whole page, and goes on from the focused field into the others.
  addEventListener("beforeinput", (event) => {
    if (!event.inputType.startsWith("history")) return;
    const focused = /** @type {HTMLElement} */ (document.activeElement);
    if (event.target === focused && !focused.isContentEditable) return;
    event.preventDefault();
    if (focused.isContentEditable) openDesk()?.[event.inputType === "historyUndo" ? "undo" : "redo"]();
  });
}
