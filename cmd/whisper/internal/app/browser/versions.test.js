// What the command can do, done in the app: speakers, known voices, transcribing again and a script.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { cleanUp, clickText, drop, encode, exported, finished, garden, lacksVoices, newLibrary, open, picture, press, retype, sample, start, texts } from "./harness.js";

after(cleanUp);

async function reach(page, name) {
  await page.waitForFunction((name) => document.querySelector("#name").value === name, name);
  await finished(page);
}

test("a stretch is transcribed again and a script is aligned, and each earlier version stays", async (t) => {
  const { page } = await start(t, newLibrary());
  await drop(page, sample("garden.mp3"));
  await finished(page);
  await retype(page, "Saturday", "Sunday");
  await clickText(page, "spring");
  await press(page, "Home", "Shift+End");
  const earlier = await texts(page);
  await page.click("#again");
  await page.fill("#vocabulary", "neighbours");
  await picture(page, "again");
  await page.getByRole("button", { name: "Transcribe", exact: true }).click();
  await reach(page, "garden (2).mp3");
  const [head, ...rest] = await texts(page);
  assert.match(rest.slice(0, 2 - earlier.length).join(" "), /^Last spring.* group of neighbours .* life\.$/);
  assert.deepEqual([head, ...rest.slice(2 - earlier.length)], earlier.toSpliced(1, 1));

  await open(page, "garden.mp3");
  assert.deepEqual(await texts(page), earlier);
  const wordsOf = async () => JSON.parse((await exported(page, "json")).text).segments.flatMap(({ words }) => words);
  const heard = await wordsOf();
  await page.click("#open-script");
  await page.fill("#script-text", "Something else entirely.");
  await page.click("#save-script");
  await page.getByText("the text does not match the recording").waitFor();
  await page.setInputFiles("#script-file", sample("garden.txt"));
  await page.click("#save-script");
  await reach(page, "garden (3).mp3");
  assert.equal((await texts(page)).join(" "), garden.join(" "));
  const aligned = await wordsOf();
  assert.equal(aligned.length, heard.length);
  assert.ok(aligned.every(({ start }, i) => Math.abs(start - heard[i].start) < 0.2));
});

test("speakers are told apart, named, and known by their voices in the next recording", { skip: lacksVoices() }, async (t) => {
  const deeper = encode("deeper.wav", "-t", "24", "-i", sample("timed/ferry.opus"), "-af", "aresample=16000,asetrate=11000,aresample=16000,atempo=1.4");
  const [library, voices] = [newLibrary(), [sample("garden.mp3"), deeper]];
  const talk = (name, order) => encode(name, ...order.flatMap((i) => ["-t", "12.9", "-i", voices[i]]), "-filter_complex", "concat=2:0:1");
  const { page } = await start(t, library);
  await page.click("#open-settings");
  await page.check("#diarize");
  await page.fill("#speaker-count", "2");
  await page.fill("#speaker-names", "Anna, Ben");
  await page.click("#save-settings");
  await page.getByText("· speakers").waitFor();
  await drop(page, talk("talk.wav", [0, 1]));
  await finished(page);
  const turns = () => page.locator(".row[data-speaker]").evaluateAll((rows) => rows.map(({ dataset }) => dataset.speaker));
  assert.deepEqual(await turns(), ["Anna", "Ben"]);
  assert.match((await exported(page, "rttm")).text, /^SPEAKER talk 1 0\.\d+ .* Anna [^]* Ben <NA> <NA>\n$/);

  await page.getByRole("button", { name: "Anna" }).click();
  await page.click("#know-voice");
  await page.click("#save-voice");
  await page.getByText("The voice of Anna is known").waitFor();
  await page.click("#open-settings");
  await page.fill("#speaker-names", "");
  await page.click("#add-voice");
  await page.fill("#voice-name", "Cy");
  await page.setInputFiles("#voice-file", encode("silence.wav", "-f", "lavfi", "-i", "anullsrc", "-t", "3"));
  await page.click("#save-voice");
  await page.getByText("holds too little speech").waitFor();
  await page.setInputFiles("#voice-file", encode("cy.wav", "-ss", "13", "-t", "8", "-i", voices[1]));
  await page.click("#save-voice");
  await page.locator("#voices li", { hasText: "Cy" }).waitFor();
  await picture(page, "voices");
  await page.click("#save-settings");
  await page.locator("#settings").waitFor({ state: "hidden" });
  await drop(page, talk("next.wav", [1, 0]));
  await reach(page, "next.wav");
  assert.deepEqual(await turns(), ["Cy", "Anna"]);
  assert.ok(!existsSync(join(library, "voices")));
});
