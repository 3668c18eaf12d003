// A video's picture and subtitles, which follow the player's sound.

import { find } from "./dom.js";

/** @import { Cue } from "./api.js" */

const video = find("#picture", HTMLVideoElement);
const track = video.addTextTrack("subtitles");
track.mode = "showing";

// Seconds by which the picture may be off before it is sped up or slowed down, and before it jumps.
const [nudgeBeyond, jumpBeyond] = [0.02, 0.3];

export class Picture {
  /** Is called when a recording turns out to have a picture. */
  onShow = () => {};

  #sound;

  /** @param {HTMLAudioElement} sound */
  constructor(sound) {
    this.#sound = sound;
    // A file that the browser cannot show, or that has no picture, leaves it hidden.
    video.onloadedmetadata = () => {
      video.hidden = video.videoWidth === 0;
      if (this.shown) this.onShow();
      this.follow();
    };
    video.onseeked = () => this.follow();
  }

  /** @param {string} path An item's routes, or "". */
  load(path) {
    video.hidden = true;
    this.showCues([]);
    if (path) video.src = `api/${path}/media`;
    else video.removeAttribute("src");
    video.load();
  }

  get shown() {
    return !video.hidden;
  }

  /** @param {Cue[]} cues */
  showCues(cues) {
    for (const cue of [...(track.cues ?? [])]) track.removeCue(cue);
    if (video.hidden) return;
    for (const { start, end, lines } of cues) track.addCue(new VTTCue(start, end, lines.join("\n").replaceAll("&", "&amp;").replaceAll("<", "&lt;")));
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
