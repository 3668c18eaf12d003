// What the player really plays, against what the page shows.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cleanUp, clickText, encode, finished, newLibrary, scratch, shelve, start } from "./harness.js";

after(cleanUp);

// Word n is a tone of a pitch that tells n, up to a multiple of this many: more than a minute of words.
const pitches = 200;
const pitchOf = (word) => 400 + 25 * (word % pitches);

/** Makes a recording of a tone for each word, three a second. Noise in its first third makes the bit rate uneven. */
function tones(words) {
  const [rate, path] = [24000, join(scratch, "tones.raw")];
  const samples = Int16Array.from({ length: (words * rate) / 3 }, (_, i) => {
    const word = Math.floor((3 * i) / rate);
    return 12000 * Math.sin((2 * Math.PI * pitchOf(word) * i) / rate) + (word < words / 3 && word % 60 < 40 ? 8000 * Math.random() : 0);
  });
  writeFileSync(path, samples);
  const lines = Array.from({ length: words / 10 }, (_, line) => Array.from({ length: 10 }, (_, i) => `w${10 * line + i}x`).join(" "));
  return { input: ["-f", "s16le", "-ar", String(rate), "-i", path], lines };
}

/** Opens the library's item, and taps all sound that the page's media give out. */
async function listen(t, library) {
  const { page } = await start(t, library);
  await page.click("#items a");
  await finished(page);
  await page.evaluate(() => {
    const context = new AudioContext();
    globalThis.ear = new AnalyserNode(context, { fftSize: 4096, smoothingTimeConstant: 0 });
    for (const media of document.querySelectorAll("audio, video")) context.createMediaElementSource(media).connect(globalThis.ear);
    globalThis.ear.connect(context.destination);
  });
  return page;
}

/** Plays from a word, and returns how many words lie between the one that is lit and the one that sounds, at the median. */
async function lag(page, word) {
  await page.locator(".row", { hasText: `w${word}x` }).scrollIntoViewIfNeeded();
  await clickText(page, `w${word}x`);
  await page.keyboard.press("Control+Enter");
  const pairs = await page.evaluate(async () => {
    const { ear } = globalThis;
    const [levels, pairs] = [new Float32Array(ear.frequencyBinCount), []];
    for (const media = document.querySelector("#media"), from = media.currentTime; media.currentTime < from + 1.3; await new Promise(requestAnimationFrame)) {
      ear.getFloatFrequencyData(levels);
      const [loudest, [range]] = [Math.max(...levels), CSS.highlights.get("spoken")];
      const lit = range && parseInt(range.startContainer.data.slice(range.startOffset + 1));
      if (range && loudest > -60) pairs.push([lit, (levels.indexOf(loudest) * ear.context.sampleRate) / ear.fftSize]);
    }
    return pairs;
  });
  await page.keyboard.press("Control+Enter");
  assert.ok(pairs.length > 2, "nothing sounds");
  assert.ok(pairs[0][0] >= word && pairs[0][0] <= word + 2, `word ${pairs[0][0]} is lit after a click on ${word}`);
  return pairs.map(([lit, pitch]) => Math.abs(Math.round((pitchOf(lit) - pitch) / 25))).sort((a, b) => a - b)[pairs.length >> 1];
}

test("in a long MP3 of variable bit rate, the word that is lit is the one that sounds", async (t) => {
  const [library, { input, lines }] = [newLibrary(), tones(1800)];
  shelve(library, "tones", encode("tones.mp3", ...input, "-q:a", "2"), lines);
  const page = await listen(t, library);
  for (const word of [1505, 1022, 613]) assert.equal(await lag(page, word), 0, `at word ${word}`);
});

test("a video with AC-3 sound is heard, and its picture keeps up", async (t) => {
  const [library, { input, lines }] = [newLibrary(), tones(60)];
  shelve(library, "tones", encode("tones.mkv", "-f", "lavfi", "-i", "color=teal:160x90:r=5:d=20", ...input, "-c:v", "libvpx", "-c:a", "ac3", "-ar", "48000"), lines);
  const page = await listen(t, library);
  await page.locator("#picture").waitFor();
  assert.equal(await lag(page, 42), 0);
  await page.waitForFunction(() => Math.abs(document.querySelector("#picture").currentTime - document.querySelector("#media").currentTime) < 0.03);
});
