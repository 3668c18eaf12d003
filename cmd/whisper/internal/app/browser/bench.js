// Measures how long three hours of text take to open, and a keystroke in them. Run it with npm run bench.

import { setTimeout } from "node:timers/promises";
import { cleanUp, encode, garden, newLibrary, press, sample, saved, shelve, start } from "./harness.js";

const [hours, openings] = [3, 5];
const typed = " and so the story goes on, for quite a while longer than any of them had thought";

const words = garden.join(" ").split(" ").length;
const lines = Array.from({ length: Math.ceil((hours * 3600 * 3 * garden.length) / words) }, (_, i) => garden[i % garden.length]);
const library = newLibrary();
shelve(library, "long", encode("long.mp3", "-stream_loop", "-1", "-i", sample("garden.mp3"), "-t", String(hours * 3600), "-c", "copy"), lines, undefined, ({ segments }) => {
  segments.forEach((segment, i) => [segment, ...segment.words].forEach((part) => (part.speaker = `Speaker ${1 + ((i >> 2) % 2)}`)));
});
const at = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))].toFixed(1);
const report = (what, times) => console.log(`${what}: median ${at(times, 0.5)} ms, 95th percentile ${at(times, 0.95)} ms, most ${at(times, 1)} ms`);

/** Starts the program anew, so that it has read nothing, and times from the click to the frame after the text. */
async function open() {
  const endings = [];
  const { page } = await start({ after: (ending) => endings.push(ending) }, library);
  await page.locator("#items a").waitFor();
  await page.waitForFunction(() => document.querySelector("#device").textContent);
  const time = await page.evaluate(async () => {
    const began = performance.now();
    document.querySelector("#items a").click();
    while (!document.querySelector("#rows[contenteditable=true] .row")) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() - began;
  });
  return { page, time, close: () => Promise.all(endings.map((ending) => ending())) };
}

/**
 * Times each key from its event until its frame is painted, less the wait for that frame to begin.
 * A busy machine adds to that, but hardly to the CPU time of all that the page's thread does meanwhile.
 */
async function type(page, what, keys) {
  const browser = await page.context().newCDPSession(page);
  await browser.send("Performance.enable", { timeDomain: "threadTicks" });
  const spent = async () => 1000 * (await browser.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime").value;
  const before = await spent();
  await page.evaluate(() => {
    const afterTask = () => scheduler.postTask(() => performance.now(), { priority: "user-blocking" });
    globalThis.times = [];
    document.onkeydown = async () => {
      const began = performance.now();
      const frame = new Promise((resolve) => requestAnimationFrame(() => resolve([performance.now(), afterTask()])));
      const handled = new Promise((resolve) => document.addEventListener("beforeinput", () => resolve(afterTask()), { once: true }));
      const [start, painted] = await frame;
      globalThis.times.push(Math.min(await handled, start) - began + (await painted) - start);
    };
  });
  for (const key of keys) {
    await press(page, key);
    await setTimeout(100);
  }
  const each = ((await spent()) - before) / keys.length;
  await saved(page);
  report(what, await page.evaluate(() => globalThis.times));
  console.log(`  the page's thread took ${each.toFixed(1)} ms of CPU a key, with saving and all else`);
}

console.log(`${lines.length} lines, ${lines.join(" ").split(" ").length} words`);
const times = [];
for (let i = 1; i <= openings; i++) {
  const { page, time, close } = await open();
  times.push(time);
  const began = performance.now();
  await page.waitForFunction(() => document.querySelector("#media").duration > 0);
  if (i === 1) console.log(`the sound is ready ${((performance.now() - began) / 1000).toFixed(1)} s later, the first time`);
  if (i === openings) {
    report("opening", times);
    await page.locator(".row").nth(lines.length >> 1).evaluate((row) => (row.scrollIntoView({ block: "center" }), row.id = "middle"));
    await page.locator("#middle").click();
    await press(page, "End");
    await type(page, "a letter", typed);
    await type(page, "splitting and joining", Array(10).fill(["Enter", "Backspace"]).flat());
    await page.click("#show-subtitles");
    await page.locator(".cue").first().waitFor({ state: "attached" });
    await page.locator("#middle").click();
    await press(page, "End", "Control+k");
    await type(page, "a letter, while playing beside the subtitles", typed);
  }
  await close();
}
await cleanUp();
