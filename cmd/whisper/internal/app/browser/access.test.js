// The app without a mouse, in a narrow window, and as axe-core sees it.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { after, test } from "node:test";
import axe from "axe-core";
import { cleanUp, exported, finished, garden, highlighted, newLibrary, open, press, sample, saved, shelve, start, texts } from "./harness.js";

after(cleanUp);

/** Presses Tab until a control has the focus. */
async function tabTo(page, selector) {
  for (let presses = 0; !(await page.evaluate((selector) => document.activeElement.matches(selector), selector)); presses++) {
    assert.ok(presses < 60, `Tab does not reach ${selector}`);
    await press(page, "Tab");
  }
}

async function use(page, selector) {
  await tabTo(page, selector);
  await press(page, "Enter");
}

/** Fails for a serious finding, and for a control that is not within the window's width. */
async function check(page, state) {
  for (const [colorScheme, rules] of [["dark", { runOnly: ["color-contrast"] }], ["light", {}]]) {
    await page.emulateMedia({ colorScheme });
    const { violations } = await page.evaluate((rules) => globalThis.axe.run({ resultTypes: ["violations"], ...rules }), rules);
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    assert.deepEqual(serious.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`)), [], `${state}, ${colorScheme}`);
  }
  const outside = await page.locator(":is(button, input, select, textarea, canvas, .row, .cue):visible").evaluateAll((controls) =>
    controls.filter((control) => control.getBoundingClientRect().left < 0 || control.getBoundingClientRect().right > innerWidth).map((control) => control.outerText || control.id));
  assert.deepEqual(outside, [], state);
}

test("all works from the keyboard at 400 px, with no serious finding", async (t) => {
  const library = newLibrary();
  shelve(library, "first", sample("garden.mp3"), garden, undefined, ({ segments }) => segments.forEach((segment, i) => (segment.speaker = `Speaker ${(i % 8) + 1}`)));
  const { page } = await start(t, library);
  await page.setViewportSize({ width: 400, height: 740 });
  await page.evaluate(axe.source);
  await use(page, "#open-settings");
  await page.locator("#settings[open]").waitFor();
  await tabTo(page, "#diarize");
  await press(page, "Space");
  await check(page, "settings");
  await use(page, "#add-voice");
  await check(page, "voice");
  await press(page, "Escape", "Escape");
  await check(page, "library");
  await use(page, "#items a");
  await finished(page);

  await tabTo(page, "#rows");
  await press(page, "Control+ArrowRight", "Control+ArrowRight", "Shift+Enter", "Control+2");
  await tabTo(page, "#line-start");
  await press(page, "ArrowUp", "Enter", "x");
  assert.deepEqual([await page.inputValue("#line-start"), await page.inputValue("#line-speaker"), (await texts(page))[0].slice(0, 18)], ["0:00.100", "Speaker 2", "The garden\nxbehind"]);
  await use(page, "#show-subtitles");
  await page.locator(".cue.fault").first().waitFor();
  await tabTo(page, "#cues");
  await press(page, "Home", "ArrowDown", "Enter");
  await highlighted(page, "spoken", "Last");
  await check(page, "subtitles");
  await use(page, "#show-subtitles");
  await press(page, "Control+f", "o");
  await check(page, "find");
  await press(page, "Escape");
  for (const [opener, state] of [[".chip", "speaker"], ["#again", "again"], ["#open-script", "script"], ["#open-keys", "keys"], ["#delete", "delete"], ["#open-export", "export"]]) {
    await use(page, opener);
    await page.locator("dialog[open]").waitFor();
    await check(page, state);
    if (state !== "export") await press(page, "Escape");
  }
  const [download] = await Promise.all([page.waitForEvent("download"), use(page, "#save-export")]);
  assert.equal(download.suggestedFilename(), "first.srt");
  await use(page, "#back");
  await page.locator("#items a").waitFor();
});

test("the first release's library opens with its edits, and can be edited further", async (t) => {
  const library = newLibrary();
  cpSync(new URL("../testdata/release-1", import.meta.url), library, { recursive: true });
  const { page } = await start(t, library);
  await open(page, "Grüße to Zoë");
  assert.deepEqual(await texts(page), ["Hello, Zoë, and welcome.", "This short recording was made to show how speech turns into text."]);
  await tabTo(page, "#rows");
  await press(page, "End", "Delete");
  await saved(page);
  assert.match((await exported(page, "json")).text, /welcome\. This short[^\n]*"word":" Zoë,","start":0\.268,"end":0\.46,/);
  await open(page, "garden.opus");
  assert.match((await texts(page)).join(" "), /old library[^]*Saturday morning/);
});
