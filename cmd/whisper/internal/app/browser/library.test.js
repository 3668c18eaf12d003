// Getting recordings in, finding them and getting text out.

import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, createReadStream, existsSync, mkdirSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { cleanUp, drop, encode, exported, finished, highlighted, launch, modelFolder, newLibrary, picture, position, sample, scratch, shelve, shelved, start, until } from "./harness.js";

after(cleanUp);

const states = (page) => page.locator("#items li").evaluateAll((entries) => entries.map(({ dataset }) => dataset.state).join());

test("a hit in the open item takes the player to its word", async (t) => {
  const { page } = await shelved(t);
  await page.fill("#search", "tomatoes");
  await page.click("#items mark");
  await highlighted(page, "spoken", "tomatoes");
  assert.ok((await position(page)) > 15);
});

test("a search ignores accents, and finds a file that finishes meanwhile", async (t) => {
  const library = newLibrary();
  shelve(library, "island", sample("hello.wav"), ["We flew to Réunion."]);
  const { page } = await start(t, library);
  await page.fill("#search", "reunion");
  assert.equal(await page.innerText("#items mark"), "Réunion");
  await page.fill("#search", "speech turns");
  await page.getByText("Nothing matches.").waitFor();
  await drop(page, sample("hello.wav"));
  await page.locator("#items a", { hasText: "hello.wav" }).locator("mark").waitFor();
});

test("an export keeps a name with a dot in it, and says when the program is down", async (t) => {
  const { page, kill } = await shelved(t);
  for (const [name, want] of [["Interview with J.Doe", "Interview with J.Doe.srt"], ["Zoë + 100%.MP3", "Zoë + 100%.srt"]]) {
    await page.fill("#name", name);
    assert.equal((await exported(page, "srt")).name, want);
  }
  await kill();
  await page.click("#open-export");
  await page.click("#save-export");
  await page.getByText("Not exported: Whisper does not answer").waitFor();
});

test("a cancelled job has its lines so far after a restart", async (t) => {
  const library = newLibrary();
  const { page, kill } = await start(t, library);
  await drop(page, encode("longer.mp3", "-stream_loop", "40", "-i", sample("garden.mp3"), "-c", "copy"));
  await page.locator(".row").first().waitFor();
  await page.click("#cancel");
  await page.locator("#resume").waitFor();
  const lines = await page.locator(".row").allTextContents();
  await kill();
  await page.waitForURL(`${(await launch(t, library)).address}#*`);
  await page.locator(".row").nth(lines.length - 1).waitFor();
  assert.deepEqual((await page.locator(".row").allTextContents()).slice(0, lines.length), lines);
  assert.equal(await page.innerText("#activity-text"), "Cancelled");
});

test("a dropped folder gives its recordings, and nothing else", async (t) => {
  const folder = join(scratch, "interviews");
  mkdirSync(join(folder, "day 2"), { recursive: true });
  for (const name of ["10.wav", "9.wav", ".hidden.wav", "day 2/no extension"]) copyFileSync(sample("hello.wav"), join(folder, name));
  writeFileSync(join(folder, "notes.txt"), "Ask about the pond.");
  const { page } = await start(t, newLibrary());
  await page.getByText("Settings: tiny").waitFor();
  const browser = await page.context().newCDPSession(page);
  for (const type of ["dragEnter", "dragOver", "drop"]) {
    await browser.send("Input.dispatchDragEvent", { type, x: 600, y: 300, data: { items: [], files: [folder], dragOperationsMask: 1 } });
  }
  await finished(page);
  await until(async () => (await states(page)) === "done,done,done");
  assert.deepEqual(await page.locator("#items strong").allInnerTexts(), ["no extension", "10.wav", "9.wav"]);
});

test("files wait while a download fails or is cancelled, and one retry serves them all", async (t) => {
  const tiny = modelFolder("tiny");
  let serving = "a part";
  const hub = createServer((request, response) => {
    const path = join(tiny, basename(request.url));
    if (serving === "nothing" || !existsSync(path)) return response.writeHead(serving === "nothing" ? 403 : 404).end();
    // The hub's cache names a file by its tag.
    const [size, from] = [statSync(path).size, Number(/\d+/.exec(request.headers.range)?.[0] ?? 0)];
    const headers = { "X-Repo-Commit": basename(tiny), ETag: `"${basename(realpathSync(path))}"`, "Content-Length": size - from };
    response.writeHead(from ? 206 : 200, from ? { ...headers, "Content-Range": `bytes ${from}-${size - 1}/${size}` } : headers);
    if (request.method === "HEAD") return response.end();
    const stalls = serving === "a part" && size > 40e6;
    return createReadStream(path, { start: from, end: stalls ? 40e6 : Infinity }).pipe(response, { end: !stalls });
  }).listen(0, "127.0.0.1");
  await once(hub, "listening");
  t.after(() => hub.close().closeAllConnections());
  const home = newLibrary();
  const env = { HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}`, HF_HUB_CACHE: home, WHISPER_HOME: home, HF_HUB_OFFLINE: "0" };
  const { page } = await start(t, newLibrary(), { model: "", env });
  await page.check("#models input[value=tiny]");
  await page.getByRole("button", { name: /^Download 15\d MB$/ }).click();
  await page.getByText("Downloading tiny: 40 MB of 151 MB").waitFor();
  for (const name of ["1.wav", "2.wav", "3.wav"]) await drop(page, sample("hello.wav"), name);
  await picture(page, "download");
  await page.click("#cancel-download");
  await page.locator("#problem", { hasText: "the download of tiny was cancelled" }).waitFor();
  await until(async () => (await states(page)) === "queued,queued,queued");

  serving = "nothing";
  await page.click("#retry-model");
  await page.locator("#problem", { hasText: "tiny", hasNotText: "cancelled" }).waitFor();
  await until(async () => (await states(page)) === "queued,queued,queued");
  await picture(page, "download-failed");

  serving = "all";
  await page.click("#retry-model");
  await until(async () => (await states(page)) === "done,done,done");
});
