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
  const browser = await page.context().newCDPSession(page);
  await browser.send("Performance.enable");
  const spent = async () => 1000 * (await browser.send("Performance.getMetrics")).metrics.find(({ name }) => name === "ThreadTime").value;
  const before = await spent();
  const time = await page.evaluate(async () => {
    const began = performance.now();
    document.querySelector("#items a").click();
    while (!document.querySelector("#rows[contenteditable=true] .row")) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now() - began;
  });
  return { page, time, cpu: (await spent()) - before, close: () => Promise.all(endings.map((ending) => ending())) };
}

/**
 * Traces the page's thread, and adds up all its tasks from each key to the frame that shows it.
 * A busy machine stretches the time by the clock much more than that of the CPU.
 */
async function type(page, what, keys) {
  const browser = page.context().browser();
  await browser.startTracing(page, { categories: ["toplevel", "devtools.timeline"] });
  for (const key of keys) {
    await press(page, key);
    await setTimeout(100);
  }
  const { traceEvents } = JSON.parse(await browser.stopTracing());
  await saved(page);
  const presses = traceEvents.filter(({ name, args }) => name === "EventDispatch" && args.data.type === "keydown");
  const events = traceEvents.filter(({ pid, tid }) => pid === presses[0].pid && tid === presses[0].tid).sort((a, b) => a.ts - b.ts);
  const tasks = events.filter(({ name }) => name === "ThreadControllerImpl::RunTask");
  const spans = presses.map((pressed) => {
    const input = events.find(({ ts, args }) => ts > pressed.ts && args?.data?.type === "beforeinput");
    const paint = events.find(({ ts, name }) => ts > input.ts && name === "Paint");
    return tasks.filter(({ ts, dur }) => ts + dur >= pressed.ts && ts <= paint.ts);
  });
  report(`${what}, by the clock`, spans.map((span) => span.reduce((sum, { dur }) => sum + dur, 0) / 1000));
  report(`${what}, of CPU`, spans.map((span) => span.reduce((sum, { tdur = 0 }) => sum + tdur, 0) / 1000));
}

console.log(`${lines.length} lines, ${lines.join(" ").split(" ").length} words`);
const [times, cpus] = [[], []];
for (let i = 1; i <= openings; i++) {
  const { page, time, cpu, close } = await open();
  cpus.push(cpu);
  times.push(time);
  const began = performance.now();
  await page.waitForFunction(() => document.querySelector("#media").duration > 0);
  if (i === 1) console.log(`the sound is ready ${((performance.now() - began) / 1000).toFixed(1)} s later, the first time`);
  if (i === openings) {
    report("opening, by the clock", times);
    report("opening, of the page's CPU", cpus);
    await page.locator(".row").nth(lines.length >> 1).evaluate((row) => (row.scrollIntoView({ block: "center" }), row.id = "middle"));
    await page.locator("#middle").click();
    await press(page, "End");
    await type(page, "a letter", typed);
    await type(page, "splitting and joining", Array(30).fill(["Enter", "Backspace"]).flat());
    await page.click("#show-subtitles");
    await page.locator(".cue").first().waitFor({ state: "attached" });
    await page.locator("#middle").click();
    await press(page, "End", "Control+k");
    await type(page, "a letter, while playing beside the subtitles", typed);
  }
  await close();
}
await cleanUp();
