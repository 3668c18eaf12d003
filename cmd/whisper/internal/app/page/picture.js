// A video's picture and subtitles, which follow the player's sound.

import { find } from "./dom.js";

const video = find("#picture", HTMLVideoElement);

// Seconds by which the picture may be off before it is sped up or slowed down, and before it jumps.
const [nudgeBeyond, jumpBeyond] = [0.02, 0.3];

export class Picture {
  #sound;
  /** The routes of the item that is loaded. */
  #path = "";
  #subtitled = false;

  /** @param {HTMLAudioElement} sound */
  constructor(sound) {
    this.#sound = sound;
    // A file that the browser cannot show, or that has no picture, leaves it hidden.
    video.onloadedmetadata = () => {
      video.hidden = video.videoWidth === 0;
      if (this.#subtitled) this.loadSubtitles();
      this.follow();
    };
    video.onseeked = () => this.follow();
  }

  /** @param {string} path */
  load(path) {
    [this.#path, this.#subtitled, video.hidden] = [path, false, true];
    video.replaceChildren();
    if (path) video.src = `api/${path}/media`;
    else video.removeAttribute("src");
    video.load();
  }

  /** Shows the transcript's subtitles as they are now. */
  loadSubtitles() {
    this.#subtitled = true;
    if (video.hidden) return;
    const track = Object.assign(document.createElement("track"), { kind: "subtitles", src: `api/${this.#path}/export/vtt?at=${Date.now()}` });
    video.replaceChildren(track);
    track.track.mode = "showing";
  }

  follow() {
    if (video.hidden) return;
    const { paused, playbackRate, currentTime } = this.#sound;
    const behind = Math.min(currentTime, video.duration) - video.currentTime;
    const still = paused || currentTime >= video.duration;
    if (still) video.pause();
    // A pause may overtake it, which is no failure.
    else if (video.paused) video.play().catch(() => {});
    if (video.seeking) return;
    if (Math.abs(behind) > (still ? nudgeBeyond : jumpBeyond)) video.currentTime = currentTime;
    const rate = playbackRate * (Math.abs(behind) > nudgeBeyond ? 1 + Math.sign(behind) / 10 : 1);
    if (video.playbackRate !== rate) video.playbackRate = rate;
  }
}
