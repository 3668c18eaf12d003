// The player: its sound and its waveform.

import { request } from "./api.js";
import { button, colour, element, find, fitCanvas, setText, toast } from "./dom.js";
import { Picture } from "./picture.js";
import { clock } from "./wording.js";

const media = find("#media", HTMLAudioElement);
const canvas = find("#waveform", HTMLCanvasElement);
const speed = find("#speed", HTMLSelectElement);

// The waveform's bars, and the step from one to the next, in CSS pixels.
const [barWidth, barStep] = [2, 3];

export class Player {
  /** @type {(seconds: number) => void} Is called as the position moves. */
  onTime = () => {};
  /** Is called when the waveform, or its colours, have changed. */
  onShape = () => {};
  picture = new Picture(media);
  /** @type {Uint8Array} The square root of the highest level in each 10 ms. */
  peaks = new Uint8Array();
  highestPeak = 1;

  /** The routes of the item that is loaded. */
  #path = "";
  /** @type {number[]} The height of each bar, from 0 to 1. */
  #bars = [];
  #loading = new AbortController();
  #frame = 0;
  #shown = "";
  /** Where playing stops by itself. */
  #until = Infinity;

  constructor() {
    button("#play").onclick = element("#picture").onclick = () => this.toggle();
    speed.onchange = () => this.changeSpeed(0);
    media.onplay = media.onpause = media.onemptied = () => this.#showState();
    media.onseeking = media.ondurationchange = media.onerror = () => this.#tick();
    canvas.onpointerdown = canvas.onpointermove = (event) => {
      if (event.buttons !== 1) return;
      canvas.setPointerCapture(event.pointerId);
      this.seek((this.duration * event.offsetX) / canvas.clientWidth);
    };
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: -5, ArrowRight: 5, PageDown: -60, PageUp: 60, Home: -Infinity, End: Infinity }[event.key];
      if (step) this.seek(media.currentTime + step);
    };
    new ResizeObserver(() => this.#measure()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.#measure();
  }

  get duration() {
    return Number.isFinite(media.duration) ? media.duration : 0;
  }

  /** @param {string} id An item to play, or "" for none. */
  load(id) {
    const path = id && `items/${id}`;
    element("#player").hidden = !id;
    if (path === this.#path) return;
    this.#loading.abort();
    this.#loading = new AbortController();
    [this.#path, this.peaks] = [path, new Uint8Array()];
    this.picture.load(path);
    if (id) media.src = `api/${path}/decoded`;
    else media.removeAttribute("src");
    media.load();
    this.#measure();
    // Without a waveform the slider still works, and a recording that cannot be read says so itself.
    if (id) this.#loadPeaks().catch(() => {});
  }

  toggle() {
    if (!this.#path) return;
    if (media.paused) this.play();
    else media.pause();
  }

  play() {
    if (media.error) this.#retry();
    // A pause may overtake it, which is no failure.
    media.play().catch(() => media.error && toast("This recording cannot be played"));
  }

  /** Loads the sound again, as after the program was down. */
  #retry() {
    const { position } = this;
    media.load();
    this.seek(position);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  playSpan(from, to) {
    this.seek(from);
    this.#until = to;
    this.play();
  }

  /** @param {number} step 1 for the next speed up, or -1. */
  changeSpeed(step) {
    speed.selectedIndex = Math.max(0, Math.min(speed.selectedIndex + step, speed.length - 1));
    media.defaultPlaybackRate = media.playbackRate = Number(speed.value);
  }

  get paused() {
    return media.paused;
  }

  get position() {
    return media.currentTime;
  }

  /** @param {number} seconds */
  seek(seconds) {
    this.#until = Infinity;
    if (this.#path) media.currentTime = Math.max(0, Math.min(seconds, this.duration || Number.MAX_SAFE_INTEGER));
  }

  /** @returns {Promise<void>} */
  async #loadPeaks() {
    const response = await request(`${this.#path}/peaks`, { signal: this.#loading.signal });
    this.peaks = new Uint8Array(await response.arrayBuffer());
    this.highestPeak = this.peaks.reduce((highest, peak) => Math.max(highest, peak), 1);
    this.#measure();
  }

  #showState() {
    button("#play").ariaLabel = media.paused ? "Play" : "Pause";
    find("#play use", SVGUseElement).setAttribute("href", media.paused ? "#i-play" : "#i-pause");
    this.#tick();
  }

  #tick() {
    const [now, duration] = [media.currentTime, this.duration];
    if (now >= this.#until) {
      this.#until = Infinity;
      media.pause();
    }
    // The bars move on by a step at a time, and the clock by a second.
    const shown = [clock(now), Math.floor((this.#bars.length * now) / duration), duration, media.error].join();
    if (shown !== this.#shown) {
      this.#shown = shown;
      setText(element("#position"), (canvas.ariaValueText = clock(now)));
      setText(element("#length"), duration > 0 || media.error ? clock(duration) : "Loading");
      [canvas.ariaValueNow, canvas.ariaValueMax] = [now.toFixed(0), duration.toFixed(0)];
      this.#draw();
    }
    this.picture.follow();
    if (now > 0 || !media.paused || media.seeking) this.onTime(now);
    cancelAnimationFrame(this.#frame);
    if (!media.paused) this.#frame = requestAnimationFrame(() => this.#tick());
  }

  /** Fits the peaks to the canvas. A bar is the mean of its peaks, which keeps a long recording's shape. */
  #measure() {
    const count = Math.floor(canvas.clientWidth / barStep);
    const means = Array.from({ length: count }, (_, bar) => {
      const from = Math.floor((bar * this.peaks.length) / count);
      const peaks = this.peaks.subarray(from, Math.max(from + 1, Math.floor(((bar + 1) * this.peaks.length) / count)));
      return peaks.reduce((sum, peak) => sum + peak * peak, 0) / Math.max(1, peaks.length);
    });
    const highest = Math.max(1, ...means);
    this.#bars = means.map((mean) => mean / highest);
    this.onShape();
    this.#draw();
  }

  #draw() {
    const context = fitCanvas(canvas);
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const played = this.duration && (width * media.currentTime) / this.duration;
    context.fillStyle = colour("accent");
    this.#bars.forEach((bar, i) => {
      const size = Math.max(2, bar * (height - 6));
      context.globalAlpha = i * barStep < played ? 1 : 0.3;
      context.fillRect(i * barStep, (height - size) / 2, barWidth, size);
    });
    context.globalAlpha = 1;
    context.fillRect(Math.min(played, width - 2), 0, 2, height);
  }
}
