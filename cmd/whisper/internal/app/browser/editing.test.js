// Correcting a transcript: its text, its times, its speakers and its subtitles.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { cleanUp, clickText, drop, exported, finished, first, garden, highlighted, newLibrary, opened, paused, picture, position, press, read, sample, saved, selected, start, texts, until } from "./harness.js";

after(cleanUp);

const json = async (page) => JSON.parse((await exported(page, "json")).text);
const kept = (library) => read(library, first, "transcript.json").segments.map(({ text }) => text.trim());

test("the caret and edits pass from one volume of rows to the next, and a whole volume goes and comes back", async (t) => {
  const lines = Array.from({ length: 500 }, (_, i) => `Line ${i}.`);
  const { page } = await opened(t, lines);
  await clickText(page, "Line 287.");
  await press(page, "End", "ArrowDown", "x", "Home", "Backspace");
  assert.equal((await texts(page))[287], "Line 287. Line 288.x");
  await press(page, "End", "Control+Shift+Home", "Backspace");
  assert.deepEqual(await texts(page), ["", ...lines.slice(289)]);
  assert.equal(await page.locator("#rows div:empty").count(), 0);
  while (await page.isEnabled("#undo")) await press(page, "Control+z");
  assert.deepEqual(await texts(page), lines);
});

test("the lines are one text to move in, select, copy, delete, split and join", async (t) => {
  const lines = ["One two three.", "Four five six.", "Seven eight nine."];
  const { page, library } = await opened(t, lines);
  await clickText(page, "three");
  await press(page, "End", "ArrowRight", "Shift+ArrowDown", "Shift+End", "Control+c");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), "Four five six.\nSeven eight nine.");
  await press(page, "ArrowLeft", "Backspace");
  assert.deepEqual(await texts(page), ["One two three. Four five six.", lines[2]]);
  await press(page, "Control+ArrowRight", "Enter", "End", "Delete");
  assert.deepEqual(await texts(page), ["One two three. Four", "five six. Seven eight nine."]);
  await press(page, "Control+Home", "Control+ArrowRight", "Shift+ArrowDown", "Control+x");
  assert.equal((await texts(page)).length, 1);
  await press(page, "Control+v");
  assert.deepEqual(await texts(page), ["One two three. Four", "five six. Seven eight nine."]);
  await press(page, "End", "Enter", "T", "e", "n", "ArrowUp", "Control+Shift+k");
  await saved(page);
  assert.deepEqual(kept(library), ["One two three. Four", "Ten"]);
  await press(page, "Control+a", "Backspace", "x");
  assert.deepEqual(await texts(page), ["x"]);

  // Ctrl+Z in a Russian layout.
  const browser = await page.context().newCDPSession(page);
  while (await page.isEnabled("#undo")) await browser.send("Input.dispatchKeyEvent", { type: "rawKeyDown", modifiers: 2, key: "я", code: "KeyZ" });
  await saved(page);
  assert.deepEqual([await texts(page), kept(library)], [lines, lines]);
  assert.deepEqual(read(library, first, "transcript.json").segments.map(({ start, end }) => [start, end]), [[0, 1], [1, 2], [2, 3]]);

  await clickText(page, "five", 2);
  for (const text of ["g", "ご"]) await browser.send("Input.imeSetComposition", { text, selectionStart: 1, selectionEnd: 1 });
  await browser.send("Input.insertText", { text: "五" });
  await press(page, "!", "Tab");
  assert.equal(await page.evaluate(() => document.activeElement.closest("#scroller")), null);
  await until(() => kept(library)[1] === "Four 五! six.");
});

test("find passes over kinds of apostrophe and the ends of lines, and replaces whole words once", async (t) => {
  const { page } = await opened(t, ["I don’t know the", "way to the theatre."]);
  await press(page, "Control+f");
  for (const query of ["don't", "know the way"]) {
    await page.fill("#find-text", query);
    assert.equal(await page.innerText("#find-count"), "1 of 1", query);
  }
  await page.fill("#find-text", "the");
  await page.check("#find-whole");
  await page.fill("#replace-text", "the old");
  await page.dblclick("#replace-all");
  assert.deepEqual(await texts(page), ["I don’t know the old", "way to the old theatre."]);
  await picture(page, "find");
});

test("the text goes on following the sound after a click on a word", async (t) => {
  const { page } = await opened(t, Array.from({ length: 100 }, (_, i) => `w${i}`));
  await page.selectOption("#speed", "2");
  await page.click("#play");
  await clickText(page, "w8");
  await page.waitForFunction(() => document.querySelector("#scroller").scrollTop > 0);
  assert.ok((await position(page)) < 8, "it follows from the first line that is out of view");
});

test("sentences that are typed at a line's start, at its end and on a new line are timed on their speech", async (t) => {
  const library = newLibrary();
  const { page } = await start(t, library);
  await drop(page, sample("garden.mp3"));
  await finished(page);
  const wordsOf = ({ segments }) => segments.flatMap(({ words }) => words);
  const [heard, lines] = [await json(page), await texts(page)];
  const lineOf = (word) => lines.find((line) => line.includes(word));
  for (const word of ["spring", "soil", "pond"]) {
    await clickText(page, word);
    await press(page, "Control+Shift+k");
  }
  await saved(page);
  await clickText(page, "library");
  await press(page, "End");
  await page.keyboard.insertText(` ${lineOf("spring")}`);
  await clickText(page, "summer");
  await press(page, "Home");
  await page.keyboard.insertText(`${lineOf("soil")} `);
  await clickText(page, "talk");
  await press(page, "End", "Enter");
  await page.keyboard.insertText(lineOf("pond"));
  const [want, got] = [wordsOf(heard), wordsOf(await json(page))];
  assert.deepEqual(got.map(({ word }) => word), want.map(({ word }) => word));
  const misses = got.flatMap(({ probability, start }, i) => (probability === 1 ? [Math.abs(start - want[i].start)] : [])).sort((a, b) => a - b);
  t.diagnostic(`${misses.length} typed words start ${misses[misses.length >> 1].toFixed(3)} s off at the median, and ${misses.at(-1).toFixed(3)} s at most`);
  assert.ok(misses.length > 40 && misses[misses.length >> 1] < 0.05 && misses.at(-1) < 0.3, String(misses));
  await clickText(page, "bench");
  await highlighted(page, "spoken", "bench");
});

test("times that are dragged, typed or set at the playhead are those of the subtitles", async (t) => {
  const { page } = await opened(t, ["One two three four five six.", "Seven eight nine ten eleven twelve.", "The end is here at last."]);
  await page.waitForFunction(() => document.querySelector("#media").duration > 0);
  const [box, second] = [await page.locator("#timeline").boundingBox(), 64];
  await page.mouse.move(box.x + 2 * second - 2, box.y + 50);
  await page.mouse.down();
  await page.mouse.move(box.x + 1.75 * second, box.y + 50, { steps: 3 });
  await page.mouse.up();
  assert.equal(await page.inputValue("#line-end"), "0:01.750");
  await clickText(page, "nine");
  for (const [time, refusal] of [["soon", "Write a time as"], ["9", "This line can end from 0:02.100 to 0:05.900"]]) {
    await page.fill("#line-end", time);
    await press(page, "Enter");
    await page.getByText(refusal).waitFor();
  }
  await page.fill("#line-end", "0:04,5");
  await press(page, "Enter");
  await clickText(page, "eight");
  await press(page, "Control+i");
  await picture(page, "times");
  const times = async () => (await exported(page, "srt")).text.match(/\d\d,\d+/g).join(" ");
  assert.equal(await times(), "00,000 01,750 02,333 04,500 04,500 06,000");
  await page.click("#line-free");
  await saved(page);
  await press(page, "Control+z");
  assert.equal(await times(), "00,000 01,750 02,333 04,500 04,500 06,000");
});

/** Gives the lines to three speakers in turn. */
function speak(transcript) {
  transcript.turns = transcript.segments.map((segment, i) => {
    for (const part of [segment, ...segment.words]) part.speaker = `Speaker ${(i % 3) + 1}`;
    return { start: segment.start, end: segment.end, speaker: segment.speaker };
  });
}

test("renaming, moving and joining speakers keeps words, turns and exports in step", async (t) => {
  const { page } = await opened(t, garden.slice(0, 4), speak);
  const colours = () => page.locator(".row").evaluateAll((rows) => rows.map((row) => getComputedStyle(row).backgroundImage));
  const before = await colours();
  assert.equal(new Set(before).size, 3);
  await page.getByRole("button", { name: "Speaker 1" }).click();
  await page.keyboard.type("<i>Zoë\n");
  assert.deepEqual(await colours(), before);
  await page.getByRole("button", { name: "Speaker 3" }).click();
  await page.selectOption("#speaker-join", "Speaker 2");
  await picture(page, "speaker");
  await page.getByRole("button", { name: "Join" }).click();
  await clickText(page, "because");
  await press(page, "Control+ArrowLeft", "Enter", "Control+2");
  await clickText(page, "spring");
  await page.click("#add-speaker");
  await page.keyboard.type("Ben\n");
  await picture(page, "speakers");
  const want = ["<i>Zoë", "Ben", "Speaker 2", "<i>Zoë", "Speaker 2"];
  const { segments, turns } = await json(page);
  assert.deepEqual(segments.map(({ speaker, words }) => [...new Set([speaker, ...words.map((word) => word.speaker)])].join()), want);
  assert.deepEqual(turns, segments.map(({ start, end, speaker }) => ({ start, end, speaker })));
  assert.deepEqual((await exported(page, "rttm")).text.match(/\S+(?= <NA> <NA>\n)/g), want.map((name) => name.replace(" ", "_")));
  assert.deepEqual((await exported(page, "txt")).text.match(/^[^:\n]+(?=:)/gm), want);
  while (await page.isEnabled("#undo")) await page.click("#undo");
  assert.deepEqual((await json(page)).turns.map(({ speaker }) => speaker.at(-1)), ["1", "2", "3", "1"]);
});

test("a key goes to each doubtful word and left-out stretch and plays it, and the player obeys from the text", async (t) => {
  const { page } = await opened(t, garden.slice(0, 3), (transcript) => {
    const [{ start, end }] = transcript.segments.splice(1, 1);
    transcript.discarded = [{ start, end, text: "", discarded: "a voice without words" }];
  });
  await page.getByRole("button", { name: "3 to check" }).waitFor();
  await press(page, "Control+d");
  assert.equal(await selected(page), "old");
  await highlighted(page, "spoken", "old");
  await until(() => paused(page));
  assert.ok(Math.abs((await position(page)) - 2.4) < 0.5);
  await press(page, "Control+Shift+d");
  assert.equal(await selected(page), "mended");
  await page.keyboard.type("fixed it");
  await press(page, "Control+Shift+d");
  await page.getByText("got no words here").waitFor();
  await picture(page, "review");
  await page.keyboard.insertText(garden[1]);
  await page.getByRole("button", { name: "1 to check" }).waitFor();

  await until(() => paused(page));
  const before = await position(page);
  await press(page, "Control+j", "Control+j", "Control+l");
  assert.ok(Math.abs((await position(page)) - before + 3) < 0.01);
  await press(page, "Control+,", "Control+k");
  assert.deepEqual(await page.locator("#media").evaluate((media) => [media.paused, media.playbackRate]), [false, 0.75]);
  await press(page, "Control+k", "!");
  assert.deepEqual((await texts(page)).slice(1), [`${garden[1]}!`, garden[2].replace("mended", "fixed it")]);
});

test("the subtitle view shows what is exported, marks what breaks a rule, and keeps the user's breaks", async (t) => {
  const { page } = await opened(t);
  const shown = () => page.locator(".cue p").allTextContents();
  await page.click("#show-subtitles");
  await page.locator(".cue", { hasText: "garden" }).click();
  await press(page, "Control+ArrowRight", "Control+ArrowRight", "Shift+Enter");
  await clickText(page, "neighbors");
  await press(page, "Control+ArrowRight", "Enter");
  await until(async () => (await shown())[2] === "decided to bring it back to life.");
  assert.deepEqual((await shown()).slice(0, 2), ["The garden\nbehind the old library was empty for many years.", "Last spring, a group of neighbors"]);
  assert.equal(await page.locator(".cue.fault small").first().innerText(), "a line is 48 wide, over 42");
  await picture(page, "subtitles");
  await page.selectOption("#cue-preset", "vertical");
  await page.locator(".cue.fault", { hasText: "over 22" }).waitFor();
  const cues = (await exported(page, "srt")).text.trim().split("\n\n").map((cue) => cue.split("\n"));
  assert.deepEqual(cues.map((cue) => cue.slice(2).join("\n")), await shown());
  assert.deepEqual(cues.map((cue) => cue[1].replaceAll("00:00", "0").replaceAll(",", ".").replace("-->", "→")), await page.locator(".cue span").allTextContents());
  await page.reload();
  await page.click("#show-subtitles");
  await until(async () => (await shown()).some((text) => text.startsWith("decided")));
});
