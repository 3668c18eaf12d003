// Starts the real program and a headless Chromium for the tests.
//
// WHISPER_BINARY names a built program, in place of building one. CHROMIUM names the browser.
// PATIENCE is how many seconds a test waits for anything.
// SCREENSHOTS names a folder that gets a picture of each state, wide and narrow, light and dark.

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../../../../..", import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "whisper-app-"));
export const sample = (name) => join(root, "samples", name);

const patience = Number(process.env.PATIENCE ?? 90) * 1000;
const binary = process.env.WHISPER_BINARY ?? join(scratch, "whisper");
if (!process.env.WHISPER_BINARY) execFileSync("go", ["build", "-o", binary, "./cmd/whisper"], { cwd: root, stdio: "inherit" });

const unwanted = [
  // Chromium would render these for each profile's window, which takes longer than opening the page.
  "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "PreloadTopChromeWebUI",
  // The flag takes the place of Playwright's own, which has these.
  "AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose",
  "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "LensOverlay", "MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints",
  "PaintHolding", "PreconnectToSearch", "SuppressFullscreenFromUnfocusedView", "ThirdPartyStoragePartitioning",
];
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? process.env.PATH.split(delimiter).map((dir) => join(dir, "chromium")).find(existsSync),
  args: ["--disable-quic", `--disable-features=${unwanted}`, "--use-fake-device-for-media-stream", `--use-file-for-fake-audio-capture=${sample("hello.wav")}%noloop`],
});

const kills = [];

export async function cleanUp() {
  await Promise.all(kills.map((kill) => kill())); // a hook that throws skips those after it
  await browser.close();
  rmSync(scratch, { recursive: true });
}

/** Returns where a model's files are, once they are downloaded. */
export function modelFolder(name) {
  return / is in (.*)/.exec(spawnSync(binary, ["models", "pull", name], { encoding: "utf8" }).stderr)[1];
}

/** Says why a test of speakers is skipped, if it is. Under WHISPER_TEST_STRICT it fails instead. */
export function lacksVoices() {
  return !process.env.WHISPER_TEST_STRICT && /^speaker-voices .* -$/m.test(execFileSync(binary, ["models", "list"], { encoding: "utf8" })) && "run make test-voices";
}

export const newLibrary = () => mkdtempSync(join(scratch, "library-"));

/** Runs the app on a library, until the test ends. */
export async function launch(test, library, { model = "tiny", env = {}, port = 0 } = {}) {
  const args = ["app", "--no-open", "--library", library, "--device", "cpu", "--threads", "1", "--batch-size", "1", "--precision", "int8", "--port", String(port)];
  if (model) args.push("--model", model);
  const app = spawn(binary, args, { stdio: ["ignore", "pipe", "inherit"], env: { ...process.env, ...env } });
  const exited = once(app, "exit");
  const kill = () => (app.kill("SIGKILL"), exited);
  kills.push(kill);
  test.after(kill);
  const [address] = await Promise.race([once(createInterface(app.stdout), "line"), exited]);
  return { address, kill };
}

/** Launches the app, and opens its page in a browser profile of its own. The test fails if a page there has thrown. */
export async function start(test, library, options) {
  const { address, kill } = await launch(test, library, options);
  const context = await browser.newContext({ viewport: { width: 1180, height: 740 }, permissions: ["microphone", "clipboard-read", "clipboard-write"] });
  const page = await context.newPage();
  const thrown = [];
  context.setDefaultTimeout(patience);
  context.on("weberror", (event) => thrown.push(event.error()));
  test.after(async () => {
    await context.close();
    if (thrown.length > 0) throw thrown[0];
  });
  await page.goto(address);
  return { page, kill, address };
}

/** Opens another window in a page's profile. */
export async function another(page, address) {
  const other = await page.context().newPage();
  await other.goto(address);
  return other;
}

/** Waits until something outside the page is so. */
export async function until(holds) {
  for (const began = Date.now(); !(await holds()); await setTimeout(50)) {
    if (Date.now() - began > patience) throw new Error(`never so: ${holds}`);
  }
}

export const finished = (page) => page.locator("#rows[contenteditable=true] .row").first().waitFor();
export const saved = (page) => page.locator("#saved", { hasText: /^Saved$/ }).waitFor();

/** Drops a file on the page, as from a file manager. */
export async function drop(page, path, name = basename(path)) {
  const dataTransfer = await page.evaluateHandle(([content, name]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name));
    return transfer;
  }, [readFileSync(path, "base64"), name]);
  await page.dispatchEvent("body", "dragover", { dataTransfer });
  await page.locator("#drop").waitFor();
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

/** Clicks or double-clicks the first place where the transcript has some text. */
export async function clickText(page, text, clickCount = 1) {
  const { x, y } = await page.locator(".row", { hasText: text }).first().evaluate(async (field, text) => {
    // Rows take their true height only as they come into view, which moves those around them.
    for (let [last, steady] = [0, 0]; ; await new Promise(requestAnimationFrame)) {
      const range = new Range();
      range.setStart(field.firstChild, field.textContent.indexOf(text));
      range.setEnd(field.firstChild, range.startOffset + text.length);
      const [[box], view] = [range.getClientRects(), document.querySelector("#scroller").getBoundingClientRect()];
      const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
      if (y < view.top || y > view.bottom) field.scrollIntoView({ block: "center" });
      [last, steady] = [y, y === last ? steady + 1 : 0];
      if (steady === 3) return { x, y };
    }
  }, text);
  await page.mouse.click(x, y, { clickCount });
}

/** Waits until the first range of a highlight holds some text. */
export function highlighted(page, name, text) {
  return page.waitForFunction(([name, text]) => {
    const [range] = CSS.highlights.get(name);
    return range?.startContainer.data.slice(range.startOffset, range.endOffset) === text;
  }, [name, text]);
}

/** Exports the open transcript through the dialog. */
export async function exported(page, format) {
  await page.click("#open-export");
  await page.selectOption("#format", format);
  await picture(page, `export-${format}`);
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save-export")]);
  return { name: download.suggestedFilename(), text: readFileSync(await download.path(), "utf8") };
}

/** Puts a finished item into a library: a recording, and sentences spoken at three words a second. alter may change its transcript. */
export function shelve(library, name, media, sentences, id = first, alter = () => {}) {
  let now = 0;
  const segments = sentences.map((sentence) => {
    const words = sentence.split(" ").map((word, i) => ({ word: ` ${word}`, start: now, end: (now += 1 / 3), probability: i === 4 ? 0.2 : 0.9 }));
    return { start: words[0].start, end: now, text: ` ${sentence}`, words };
  });
  const transcript = { language: "en", duration: now, segments };
  alter(transcript);
  const record = { version: 1, name, added: "2026-01-01T12:00:00Z", state: "done", language: "en", model: "tiny", duration: transcript.duration, segments: transcript.segments.length };
  mkdirSync(join(library, id));
  writeFileSync(join(library, id, "media"), readFileSync(media));
  writeFileSync(join(library, id, "item.json"), JSON.stringify(record));
  writeFileSync(join(library, id, "transcript.json"), JSON.stringify(transcript));
  return join(library, id, "transcript.json");
}

export async function picture(page, name) {
  if (!process.env.SCREENSHOTS) return;
  for (const [width, colorScheme] of [[400, "dark"], [1180, "light"]]) {
    await page.setViewportSize({ width, height: 740 });
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${width}.png`) });
  }
}

export function encode(name, ...args) {
  execFileSync("ffmpeg", ["-v", "error", ...args, join(scratch, name)]);
  return join(scratch, name);
}

export const position = (page) => page.locator("#media").evaluate((media) => media.currentTime);
export const garden = readFileSync(sample("garden.txt"), "utf8").trim().split("\n");
export const [first, second] = ["20260101-120000-aaaaaa", "20260101-120000-bbbbbb"];
export const read = (library, id, name) => JSON.parse(readFileSync(join(library, id, name), "utf8"));
export const stored = (library, index = 0) => read(library, first, "transcript.json").segments[index].text.trim();
export const paused = (page) => page.locator("#media").evaluate((media) => media.paused);
export const row = (page, text) => page.locator(".row", { hasText: text }).first();

/** Starts the app on two finished items, and opens the first. */
export async function shelved(t, options) {
  const library = newLibrary();
  shelve(library, "first", sample("garden.mp3"), garden, first);
  shelve(library, "second", sample("hello.wav"), ["Something else."], second);
  const started = await start(t, library, options);
  await open(started.page, "first");
  return { library, ...started };
}

export async function open(page, name) {
  await page.locator("#items a", { hasText: name }).click();
  await page.waitForFunction((name) => document.querySelector("#name").value === name, name);
  await finished(page);
}

export async function retype(page, word, text) {
  await clickText(page, word, 2);
  await page.keyboard.type(text);
}

export const texts = (page) => page.locator(".row").allTextContents();
export const selected = (page) => page.evaluate(() => getSelection().toString());

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Starts the app on one finished item, as shelve makes it, and opens it. */
export async function opened(t, sentences = garden, alter, media = sample("garden.mp3")) {
  const library = newLibrary();
  shelve(library, "first", media, sentences, first, alter);
  const started = await start(t, library);
  await open(started.page, "first");
  return { library, ...started };
}
