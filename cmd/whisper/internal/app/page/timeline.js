// The waveform near the playhead, with the lines on it. Their edges can be dragged.

import { button, colour, element, find, fitCanvas } from "./dom.js";
import { reach, setTime } from "./model/changes.js";
import { clock } from "./wording.js";

/** @import { Editor } from "./editor.js" */
/** @import { Span } from "./model/doubts.js" */
/** @import { Draft } from "./model/draft.js" */
/** @import { Player } from "./player.js" */

/** @typedef {{key: number, edge: "start" | "end", seconds: number}} Grip */

const canvas = find("#timeline", HTMLCanvasElement);
const playhead = element("#playhead");
const peaksPerSecond = 100;
// In CSS pixels: how near an edge is grasped, and the heights of the ruler and of the lines' text.
const [grasp, rulerHeight, textHeight] = [7, 16, 20];

/** Pixels a second. */
let zoom = 64;

export class Timeline {
  /** @type {Span[]} */
  leftOut = [];
  editable = false;

  #draft;
  #editor;
  #player;
  #colourOf;
  /** The time at the left edge. */
  #origin = 0;
  /** @type {Grip | undefined} */
  #held;
  #frame = 0;
  #width = canvas.clientWidth || 1;

  /**
   * @param {Draft} draft
   * @param {Editor} editor
   * @param {Player} player
   * @param {(speaker: string) => string} colourOf
   * @param {AbortSignal} signal Ends it.
   */
  constructor(draft, editor, player, colourOf, signal) {
    this.#draft = draft;
    this.#editor = editor;
    this.#player = player;
    this.#colourOf = colourOf;
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = () => this.#release();
    canvas.onpointercancel = () => void (this.#held = undefined);
    canvas.onmousedown = () => false; // the caret stays in the text
    canvas.onwheel = (event) => {
      event.preventDefault();
      if (event.ctrlKey) this.#zoom(2 ** (-event.deltaY / 200), event.offsetX);
      else this.#scrollTo(this.#origin + (event.deltaX + event.deltaY) / zoom);
    };
    button("#zoom-in").onclick = () => this.#zoom(2, (player.position - this.#origin) * zoom);
    button("#zoom-out").onclick = () => this.#zoom(1 / 2, (player.position - this.#origin) * zoom);
    const observer = new ResizeObserver(() => {
      this.#width = canvas.clientWidth || 1;
      this.refresh();
    });
    observer.observe(canvas);
    signal.addEventListener("abort", () => {
      observer.disconnect();
      cancelAnimationFrame(this.#frame);
    });
  }

  /** Draws it with the next frame. */
  refresh() {
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  /** Draws it a frame later, so that the text does not wait for it. */
  refreshAfterText() {
    this.#frame ||= requestAnimationFrame(() => (this.#frame = requestAnimationFrame(() => this.#draw())));
  }

  /** @param {number} seconds Is brought into view. */
  show(seconds) {
    const share = ((seconds - this.#origin) * zoom) / this.#width;
    if (!this.#held && (share < 0 || share > 0.95)) this.#scrollTo(seconds - this.#width / zoom / 8);
    this.#placePlayhead();
  }

  /** @param {number} origin */
  #scrollTo(origin) {
    this.#origin = Math.max(0, Math.min(origin, (this.#player.duration || Infinity) - this.#width / zoom / 2));
    this.refresh();
  }

  /**
   * @param {number} factor
   * @param {number} x Stays where it is.
   */
  #zoom(factor, x) {
    const seconds = this.#origin + x / zoom;
    zoom = Math.max(8, Math.min(zoom * factor, 512));
    this.#scrollTo(seconds - x / zoom);
  }

  /**
   * @param {number} x
   * @returns {Grip | undefined} The nearest edge. Where two lines meet, it is that of the one under the pointer.
   */
  #gripAt(x) {
    const seconds = this.#origin + x / zoom;
    let [best, least] = [/** @type {Grip | undefined} */ (undefined), grasp];
    for (const line of this.editable ? this.#draft.lines : []) {
      for (const edge of /** @type {const} */ (["start", "end"])) {
        const distance = Math.abs(line[edge] - seconds) * zoom - (line.start <= seconds && seconds <= line.end ? 1 : 0);
        if (distance < least) [best, least] = [{ key: line.key, edge, seconds: line[edge] }, distance];
      }
    }
    return best;
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    const seconds = this.#origin + event.offsetX / zoom;
    this.#held = this.#gripAt(event.offsetX);
    canvas.setPointerCapture(event.pointerId);
    const line = this.#held ? this.#draft.indexOf(this.#held.key) : this.#draft.lines.findIndex(({ start, end }) => start <= seconds && seconds < end);
    if (line >= 0 && line !== this.#editor.selection?.from.line) this.#editor.select({ from: { line, offset: 0 }, to: { line, offset: 0 } });
    if (!this.#held) this.#player.seek(seconds);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const index = this.#held ? this.#draft.indexOf(this.#held.key) : -1;
    if (!this.#held || index < 0) {
      canvas.style.cursor = this.#gripAt(event.offsetX) ? "ew-resize" : "";
      return;
    }
    const [earliest, latest] = reach(this.#draft.lines, index, this.#held.edge, this.#player.duration);
    if (earliest > latest) return;
    this.#held.seconds = Math.max(earliest, Math.min(Math.round(100 * (this.#origin + event.offsetX / zoom)) / 100, latest));
    this.refresh();
  }

  #release() {
    const [held, { lines }] = [this.#held, this.#draft];
    const index = held ? this.#draft.indexOf(held.key) : -1;
    this.#held = undefined;
    if (!held || index < 0) return;
    if (Math.abs(held.seconds - lines[index][held.edge]) * zoom >= 1) this.#draft.change(setTime(lines, index, held.edge, held.seconds));
    else this.#player.seek(held.seconds);
  }

  #draw() {
    this.#frame = 0;
    const context = fitCanvas(canvas);
    const [width, height, origin] = [canvas.clientWidth, canvas.clientHeight, this.#origin];
    const xOf = (/** @type {number} */ seconds) => Math.round((seconds - origin) * zoom);
    /** @type {(name: string, alpha: number, x: number, y: number, wide: number, high: number) => void} */
    const paint = (name, alpha, ...box) => {
      [context.fillStyle, context.globalAlpha] = [colour(name), alpha];
      context.fillRect(...box);
    };
    Object.assign(context, { font: "11px system-ui, sans-serif", textBaseline: "middle" });
    const step = [1, 2, 5, 10, 30].find((seconds) => seconds * zoom >= 60) ?? 60;
    for (let seconds = Math.floor(origin / step) * step; xOf(seconds) < width; seconds += step) {
      paint("quiet", 1, xOf(seconds), 4, 1, rulerHeight - 4);
      context.fillText(clock(seconds), xOf(seconds) + 4, rulerHeight / 2 + 1);
    }
    for (const { start, end } of this.leftOut) paint("doubt", 0.2, xOf(start), rulerHeight, xOf(end) - xOf(start), height);
    const [first, last] = this.#editor.selectedLines;
    context.font = "12px system-ui, sans-serif";
    this.#draft.lines.forEach((line, index) => {
      const held = line.key === this.#held?.key ? this.#held : undefined;
      const [start, end] = [held?.edge === "start" ? held.seconds : line.start, held?.edge === "end" ? held.seconds : line.end];
      const [left, right, selected] = [xOf(start), xOf(end), index >= first && index <= last];
      if (right < 0 || left > width) return;
      const name = line.speaker ? `speaker-${this.#colourOf(line.speaker)}` : "accent";
      paint(name, selected ? 0.22 : 0.09, left, rulerHeight, right - left, height);
      for (const x of [left, right - 2]) paint(name, selected || line.fixed ? 1 : 0.45, x, rulerHeight, 2, height);
      context.save();
      context.beginPath();
      context.rect(left, 0, Math.max(0, right - left - 5), height);
      context.clip();
      [context.fillStyle, context.globalAlpha] = [colour("text"), 1];
      context.fillText(line.text.slice(0, 300), Math.max(left, 0) + 7, height - textHeight / 2);
      context.restore();
    });
    this.#drawWave(context, width, height - rulerHeight - textHeight);
    this.#placePlayhead();
  }

  #placePlayhead() {
    playhead.style.translate = `${(this.#player.position - this.#origin) * zoom}px`;
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   * @param {number} height
   */
  #drawWave(context, width, height) {
    const { peaks, highestPeak } = this.#player;
    // Columns keep to one grid, so that scrolling does not make the shape flicker.
    const peakAt = (/** @type {number} */ x) => Math.floor(((Math.round(this.#origin * zoom) + x) * peaksPerSecond) / zoom);
    [context.fillStyle, context.globalAlpha] = [colour("quiet"), 0.75];
    for (let x = 0; x < width && peakAt(x) < peaks.length; x++) {
      const level = Math.max(...peaks.subarray(peakAt(x), Math.max(peakAt(x + 1), peakAt(x) + 1))) / highestPeak;
      const size = Math.max(1, level ** 1.5 * (height - 6));
      context.fillRect(x, rulerHeight + 2 + (height - size) / 2, 1, size);
    }
  }
}
