// Space in the text. A click there both seeks and sets the caret, so Space may mean play, or a space.

// A letter that follows Space within this many milliseconds was typed with it.
const typingPause = 1500;

/**
 * Makes Space play and pause from a click in the text until the user types or moves the caret.
 * @param {HTMLElement} rows
 * @param {() => void} toggle
 * @param {() => void} typeSpace
 */
export function listenAfterClick(rows, toggle, typeSpace) {
  let listening = false;
  /** When Space was pressed, if it is the only key since a click at the end of a word. */
  let spaced = -Infinity;
  let presses = 0;
  rows.addEventListener("pointerdown", () => ([listening, spaced, presses] = [true, -Infinity, 0]));
  rows.addEventListener("beforeinput", () => (listening = false));
  rows.addEventListener("keydown", (event) => {
    if (!listening || event.ctrlKey || event.metaKey || ["Shift", "Alt", "AltGraph", "CapsLock"].includes(event.key)) return;
    if (event.key === " ") {
      event.preventDefault();
      spaced = presses++ === 0 && caretEndsWord() ? event.timeStamp : -Infinity;
      if (!event.repeat) toggle();
      return;
    }
    listening = false;
    if (event.key.length === 1 && event.timeStamp - spaced < typingPause) {
      toggle();
      typeSpace();
    }
  });
}

/** @returns {boolean} */
function caretEndsWord() {
  const selection = getSelection();
  const text = selection?.focusNode?.textContent ?? "";
  return Boolean(selection?.isCollapsed && text[selection.focusOffset - 1]?.trim() && !text[selection.focusOffset]?.trim());
}
