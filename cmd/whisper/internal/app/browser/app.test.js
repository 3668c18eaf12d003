// The app as a user meets it, with the real tiny model.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cleanUp, clickText, drop, encode, exported, garden, finished, highlighted, newLibrary, picture, position, sample, saved, scratch, shelve, start } from "./harness.js";

after(cleanUp);

test("a dropped file is transcribed, edited, exported and found again after a kill", async (t) => {
  const library = newLibrary();
  const { page, kill } = await start(t, library, { model: "" });
  await page.locator("#settings[open]").waitFor();
  assert.match(await page.locator(".model", { hasText: "large-v3" }).first().innerText(), /3\.1 GB|Ready/);
  await picture(page, "first-run");
  await page.selectOption("#language", "de");
  await page.check("#models input[value=parakeet]");
  assert.deepEqual([await page.inputValue("#language"), await page.locator("#settings :is(#language, #prompt, #translate):disabled").count()], ["", 3]);
  await page.check("#models input[value=tiny]");
  await page.keyboard.press("Enter");
  await page.getByText("Settings: tiny").waitFor();
  await picture(page, "empty");

  const name = `<img src=x> l'été & co.mp3`;
  await drop(page, sample("garden.mp3"), name);
  await finished(page);
  assert.equal(await page.locator("#items strong").innerText(), name);
  assert.match(await page.locator("#rows").innerText(), /behind the old library[^]*Saturday morning/i);

  await clickText(page, "tomatoes");
  await highlighted(page, "spoken", "tomatoes");
  const spokenAt = await position(page);
  assert.ok(spokenAt > 15 && spokenAt < 30, `"tomatoes" is at ${spokenAt} s`);
  await picture(page, "transcript");

  // The word is deleted and saved before its successor is typed, which gets its time all the same.
  await clickText(page, "tomatoes", 2);
  await page.keyboard.press("Backspace");
  await saved(page);
  await page.keyboard.type("<b>pumpkins");
  const srt = await exported(page, "srt");
  assert.match(srt.name, /l'été & co\.srt$/);
  assert.match(srt.text, /the\s<\u2060b>pumpkins\swere/);
  const words = JSON.parse((await exported(page, "json")).text).segments.flatMap((segment) => segment.words);
  assert.ok(Math.abs(words.find(({ word }) => word.includes("pumpkins")).start - spokenAt) < 0.01);
  await page.click("#copy");
  await page.getByText("Copied").waitFor();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /the <b>pumpkins were/);

  await clickText(page, "gloves", 2);
  await page.keyboard.type("wellingtons");
  await page.waitForTimeout(1000);
  await kill();
  await page.locator("#offline").waitFor();
  await page.keyboard.type("!");
  await page.getByText("Not saved").waitFor();
  await picture(page, "offline");

  const { page: again } = await start(t, library, { model: "" });
  await again.fill("#search", "nothing like it");
  await again.getByText("Nothing matches.").waitFor();
  await again.fill("#search", "WELLINGTONS");
  await again.locator("#items mark").waitFor();
  await picture(again, "search");
  await again.click("#items a");
  await highlighted(again, "current", "wellingtons");
  assert.match(await again.locator("#rows").innerText(), /the <b>pumpkins were/);
});

test("a recording shows text while it is made, and is kept", async (t) => {
  const { page } = await start(t, newLibrary());
  await page.click("#record");
  await page.locator("#scroller", { hasText: /speech turns/i }).waitFor();
  assert.match(await page.locator("#activity-text").innerText(), /^Recording/);
  await picture(page, "recording");
  await page.click("#stop");
  await finished(page);
  assert.match((await exported(page, "txt")).text, /short recording was made to show how speech/i);
  await page.waitForFunction(() => document.querySelector("#media").duration > 4);
});

test("a transcription is cancelled, resumed and carried on after a kill, and a bad file says why", async (t) => {
  const library = newLibrary();
  const { page, kill } = await start(t, library);
  await drop(page, encode("long.mp3", "-stream_loop", "3", "-i", sample("garden.mp3"), "-c", "copy"));
  await page.click("#cancel");
  await page.click("#resume");
  await page.locator("#activity-text", { hasText: /\d+% · about .* left/ }).waitFor();
  await page.locator(".row").first().waitFor();
  const first = await page.locator(".row").first().innerText();
  await picture(page, "running");
  await kill();

  const { page: again } = await start(t, library);
  await again.click("#items a");
  await finished(again);
  assert.equal(await again.locator(".row").first().innerText(), first);
  assert.equal((await again.locator("#rows").textContent()).match(/Saturday/g).length, 4);

  await drop(again, sample("garden.txt"));
  await again.getByRole("button", { name: "Try again" }).waitFor();
  assert.match(await again.locator("#activity-text").innerText(), /text|audio/);
  await picture(again, "failed");
  await again.click("#delete");
  await picture(again, "delete");
  await again.click("#confirm-delete");
  await again.locator("#items li", { hasText: "garden.txt" }).waitFor({ state: "detached" });
});

test("a recording that is cut off says so, in the list and above its text", async (t) => {
  const { page } = await start(t, newLibrary());
  writeFileSync(join(scratch, "short.wav"), readFileSync(sample("hello.wav")).subarray(0, 100_000));
  await drop(page, join(scratch, "short.wav"));
  await finished(page);
  assert.match(await page.locator("#notices").innerText(), /cut off/);
  assert.match(await page.locator("#items small").innerText(), /Has warnings/);
});

test("video has its subtitles over it, and they follow find and replace, undo and redo", async (t) => {
  const library = newLibrary();
  shelve(library, "garden.webm", encode("garden.webm", "-f", "lavfi", "-i", "color=teal:320x180:r=2", "-i", sample("garden.mp3"), "-t", "9"), garden);
  const { page } = await start(t, library);
  const subtitled = (text) => page.waitForFunction((text) => document.querySelector("#picture").textTracks[0]?.cues?.[0]?.text.includes(text), text);
  await page.click("#items a");
  await subtitled("The garden");
  await highlighted(page, "doubtful", "old");
  await page.keyboard.press("Control+f");
  await page.keyboard.type("the ");
  await page.getByText("1 of 12").waitFor();
  await page.check("#find-case");
  await page.fill("#find-text", "The ");
  await page.fill("#replace-text", "Our $& ");
  await page.click("#replace-all");
  await subtitled("Our $&amp; garden");
  await page.keyboard.press("Control+z");
  await subtitled("The garden");
  await clickText(page, "library");
  await picture(page, "video");
  await page.keyboard.press("Control+Shift+z");
  await subtitled("Our $&amp; garden");

  await clickText(page, "Last");
  await highlighted(page, "spoken", "Last");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Space");
  await highlighted(page, "spoken", "group");
});

test("three hours of text open whole, and a format that the browser lacks plays", async (t) => {
  const library = newLibrary();
  const sentences = Array.from({ length: 2400 }, (_, i) => garden[i % garden.length]);
  const path = shelve(library, "long.wma", encode("hello.wma", "-i", sample("hello.wav")), sentences);
  const { page } = await start(t, library);
  await page.click("#items a");
  await finished(page);
  assert.equal(await page.locator(".row").count(), sentences.length);
  await page.waitForFunction(() => document.querySelector("#media").duration > 5);
  await clickText(page, "library");
  await page.keyboard.press("Control+End");
  await page.keyboard.type(" The end.");
  await saved(page);
  assert.equal(JSON.parse(readFileSync(path, "utf8")).segments.at(-1).text, ` ${sentences.at(-1)} The end.`);
  await page.keyboard.press("Control+a");
  await page.keyboard.press("Control+c");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), `${sentences.join("\n")} The end.`);
});

test("a list of names that is refused stays in the dialog, and one that is saved sets the spelling", async (t) => {
  const { page } = await start(t, newLibrary(), { model: "" });
  await page.check("#models input[value=tiny]");
  await page.fill("#vocabulary", "neighbours, beans");
  await page.click("#save-settings");
  await page.locator("#settings[open] #refusal", { hasText: "line 1" }).waitFor();
  await picture(page, "vocabulary");
  assert.equal(await page.inputValue("#vocabulary"), "neighbours, beans");
  await page.fill("#vocabulary", "neighbours\nbeans");
  await page.click("#save-settings");
  await page.getByText("Settings: tiny").waitFor();
  await drop(page, sample("garden.mp3"), "garden.mp3");
  await finished(page);
  assert.match(await page.locator("#rows").innerText(), /group of neighbours/);
});
