// The ways in which a user could lose text or sound, or change what they did not mean to.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { another, cleanUp, clickText, drop, finished, first, garden, highlighted, launch, newLibrary, open, paused, picture, position, read, retype, row, sample, saved, shelve, shelved, start, stored, until } from "./harness.js";

after(cleanUp);

/** Drops a file whose upload ends only when the returned function is called. */
async function dropSlowly(page) {
  const count = await page.locator("#items li").count();
  let release;
  const gate = new Promise((resolve) => (release = resolve));
  await page.route("**/api/items?*", async (route) => {
    await gate;
    await route.continue();
  });
  await drop(page, sample("hello.wav"));
  return async () => {
    release();
    await page.locator("#upload").waitFor({ state: "hidden" });
    await page.locator("#items li").nth(count).waitFor();
  };
}

test("Delete deletes its own item when an upload ends meanwhile", async (t) => {
  const { page, library } = await shelved(t);
  const endUpload = await dropSlowly(page);
  await page.click("#delete");
  await endUpload();
  await page.click("#confirm-delete");
  await page.locator("#items li").nth(2).waitFor({ state: "detached" });
  assert.deepEqual(await page.locator("#items strong").allInnerTexts(), ["hello.wav", "second"]);
  assert.ok(!existsSync(join(library, first)));
});

test("a rename and an export stay with their item when an upload ends meanwhile", async (t) => {
  const { page, library } = await shelved(t);
  const endUpload = await dropSlowly(page);
  await page.click("#name");
  await page.keyboard.type(" half");
  await endUpload();
  await page.keyboard.type(" whole\n");
  await page.locator("#items a", { hasText: "half whole" }).waitFor();
  assert.equal(read(library, first, "item.json").name, "first half whole");

  const endNext = await dropSlowly(page);
  await page.click("#open-export");
  await endNext();
  const [download] = await Promise.all([page.waitForEvent("download"), page.click("#save-export")]);
  assert.equal(download.suggestedFilename(), "first half whole.srt");
});

for (const [opener, dialog] of [["#delete", "#confirm"], ["#open-export", "#export"]]) {
  test(`going back closes ${dialog}`, async (t) => {
    const { page } = await shelved(t);
    await open(page, "second");
    await page.click(opener);
    await page.goBack();
    await row(page, "garden").waitFor();
    assert.equal(await page.locator(dialog).isVisible(), false);
  });
}

test("going back gives a half-typed name to its own item", async (t) => {
  const { page, library } = await shelved(t);
  await open(page, "second");
  await page.click("#name");
  await page.keyboard.type(" thoughts");
  await page.goBack();
  await page.locator("#items a", { hasText: "second thoughts" }).waitFor();
  assert.equal(read(library, first, "item.json").name, "first");
});

test("a second window shows the first's edits, and neither its typing nor its undo takes them back", async (t) => {
  const { page, library } = await shelved(t);
  const other = await another(page, page.url());
  await finished(other);
  await retype(other, "many", "ten");
  await saved(other);
  await row(page, "ten years").waitFor();
  await retype(page, "library", "school");
  await row(other, "school").waitFor();
  while (await other.locator("#undo").isEnabled()) await other.click("#undo");
  await until(() => stored(library) === "The garden behind the old school was empty for many years.");
  await retype(other, "school", "church");
  await row(page, "church").waitFor();
  assert.equal(await page.locator("#undo").isDisabled(), true);
  await retype(page, "empty", "bare");
  await until(() => stored(library).includes("bare"));
  assert.equal(stored(library), "The garden behind the old church was bare for many years.");
});

test("of two windows that have not heard of each other, both edits are kept", async (t) => {
  const { page, library } = await shelved(t);
  // This one types while it is cut off from the app.
  const late = await another(page, page.url());
  await finished(late);
  // The banner would move the text from under a click.
  await late.locator("#offline").evaluate((banner) => (banner.style.display = "none"));
  await late.route("**/api/**", (route) => route.abort());
  await retype(late, "many", "ten");
  await retype(late, "neighbors", "friends");
  await retype(page, "empty", "bare");
  await retype(page, "neighbors", "pupils");
  await until(() => stored(library, 1).includes("pupils"));
  await late.unrouteAll();
  await saved(late);
  assert.equal(stored(library), "The garden behind the old library was bare for ten years.");
  assert.match(stored(library, 1), /a group of friends/);
  await page.locator("#displaced q", { hasText: "a group of pupils" }).waitFor();
  await row(page, "friends").waitFor();
  await picture(page, "displaced");
  await page.getByRole("button", { name: "Use it" }).click();
  await late.locator("#displaced").waitFor({ state: "hidden" });
  assert.match(stored(library, 1), /a group of pupils/);
});

test("edits made while the program is down reach its next launch, where the window carries on", async (t) => {
  const { page, library, kill, address } = await shelved(t);
  await kill();
  await page.locator("#offline").waitFor(); // it moves the text
  await retype(page, "library", "school");
  await page.getByText("Not saved").waitFor();
  const spokenAt = await position(page);
  const next = await launch(t, library);
  await page.waitForURL(`${next.address}#${first}`);
  await highlighted(page, "spoken", "school");
  assert.deepEqual([await position(page), await page.isHidden("#offline")], [spokenAt, true]);
  assert.match(stored(library), /old school was/);
  await retype(page, "empty", "bare");
  await until(() => /old school was bare/.test(stored(library)));
  assert.equal(read(library, first, "item.json").displaced, undefined);

  assert.notEqual(new URL(next.address).origin, new URL(address).origin);
  assert.equal((await fetch(`${address}api/state`)).status, 403);
});

test("a name typed while the program is down is not called saved until its next launch has it", async (t) => {
  const { page, library, kill } = await shelved(t);
  await kill();
  await page.fill("#name", "offline");
  await page.keyboard.press("Enter");
  await page.getByText("Not saved").waitFor();
  await page.waitForURL(`${(await launch(t, library)).address}#${first}`);
  assert.equal(read(library, first, "item.json").name, "offline");
});

test("a name outlives a reload without Enter, and a blank one changes nothing", async (t) => {
  const { page, library } = await shelved(t);
  page.on("dialog", (dialog) => dialog.accept());
  await page.fill("#name", "typed");
  await page.reload();
  await open(page, "typed");
  await page.fill("#name", "t");
  await saved(page);
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Enter");
  await saved(page);
  assert.deepEqual([await page.inputValue("#name"), read(library, first, "item.json").name], ["typed", "typed"]);
});

test("the page tells of an item that a later version wrote", async (t) => {
  const library = newLibrary();
  shelve(library, "first", sample("hello.wav"), ["Something."], first);
  writeFileSync(join(library, first, "item.json"), '{"version":99}');
  const { page } = await start(t, library);
  await page.getByText(/An item is not listed.*aaaaaa.*has version 99/).waitFor();
  await picture(page, "unread");
});

for (const fixed of [false, true]) {
  test(`edits made while the program is down outlive a reload, on ${fixed ? "the user's" : "any"} port`, async (t) => {
    const probe = await launch(t, newLibrary(), { model: "" });
    await probe.kill();
    const options = { port: fixed ? new URL(probe.address).port : 0 };
    const { page, library, kill } = await shelved(t, options);
    await kill();
    await page.locator("#offline").waitFor(); // it moves the text
    await retype(page, "library", "school");
    await page.getByText("Not saved").waitFor();
    page.on("dialog", (dialog) => dialog.accept());
    await assert.rejects(page.reload(), /ERR_CONNECTION_REFUSED/);
    await (await launch(t, library, options)).kill(); // a launch that shows no page forgets nothing
    const again = await another(page, `${(await launch(t, library, options)).address}#${first}`);
    await page.close();
    await row(again, "old school was").waitFor();
    assert.match(stored(library), /old school was/);
  });
}

/** Counts the seconds of sound that the page's recorder makes, through reloads. */
async function countSound(page) {
  const made = { seconds: 0 };
  await page.exposeFunction("count", (seconds) => (made.seconds += seconds));
  await page.addInitScript(() => {
    globalThis.AudioWorkletNode = class extends AudioWorkletNode {
      constructor(context, ...rest) {
        super(context, ...rest);
        this.port.addEventListener("message", ({ data }) => globalThis.count(data.samples.length / context.sampleRate));
      }
    };
  });
  await page.reload();
  page.on("dialog", (dialog) => dialog.accept());
  return made;
}

/** Returns the length of each recording in a library. */
function recorded(library) {
  const files = readdirSync(library).map((id) => join(library, id, "media")).filter(existsSync);
  return files.filter((file) => statSync(file).size > 44).map((file) => (statSync(file).size - 44) / readFileSync(file).readUInt32LE(28));
}

const total = (library) => recorded(library).reduce((sum, seconds) => sum + seconds, 0);

test("sound that is unsent at a reload is kept, and the recording is finished", async (t) => {
  const library = newLibrary();
  const { page } = await start(t, library);
  const made = await countSound(page);
  let stalled = true;
  await page.route(/\/letters|\/sound/, (route) => stalled || route.continue());
  await page.click("#record");
  await until(() => made.seconds > 3);
  assert.equal(total(library), 0);
  stalled = false;
  await page.reload();
  await finished(page);
  assert.equal(await page.locator("#record").isEnabled(), true);
  assert.equal(recorded(library).length, 1);
  assert.ok(total(library) > 2.9, `${total(library)} s of ${made.seconds} s`);
});

test("sound that is recorded while the program is down is kept", async (t) => {
  const library = newLibrary();
  const { page, kill } = await start(t, library);
  const made = await countSound(page);
  await page.click("#record");
  await until(() => total(library) > 1);
  await kill();
  const before = made.seconds;
  await until(() => made.seconds > before + 2);
  await page.click("#stop");
  await page.locator("#record:enabled").waitFor();
  assert.deepEqual([await page.innerText("#activity"), await page.innerText("#items small")], ["Stopped", "Stopped"]);
  await assert.rejects(page.reload());
  const again = await another(page, (await launch(t, library)).address);
  await until(() => Math.abs(total(library) - made.seconds) < 0.001);
  await again.locator("#items li[data-state=done]", { hasText: "(continued)" }).waitFor();
});

test("a recording whose window is closed is not shown as going on", async (t) => {
  const library = newLibrary();
  const { page } = await start(t, library);
  await page.click("#record");
  await until(() => total(library) > 1);
  const other = await another(page, page.url());
  await page.close();
  await other.locator("#activity", { hasText: "No sound is arriving" }).waitFor();
  await other.click("#stop");
  await other.locator("#items li[data-state=done]").waitFor();
});

test("Ctrl+Z in a field undoes nothing outside it", async (t) => {
  const { page, library } = await shelved(t);
  await retype(page, "library", "school");
  await page.click("#name");
  await page.keyboard.type(" draft\n");
  await saved(page);
  await page.keyboard.press("Control+f");
  for (const field of ["#find-text", "#replace-text", "#search", "#find-case", "#speed"]) {
    await page.focus(field);
    if (field.endsWith("text")) await page.keyboard.type("old");
    for (let i = 0; i < 4; i++) await page.keyboard.press("Control+z");
    if (field.endsWith("text")) assert.equal(await page.inputValue(field), "");
    assert.match(await page.locator(".row").first().innerText(), /old school was/, field);
    assert.equal(await page.inputValue("#name"), "first draft");
  }
  assert.match(stored(library), /old school was/);
});

test("Space after a click on a word plays, and is a space once the user types", async (t) => {
  const { page, library } = await shelved(t);
  for (const clicks of [1, 2]) {
    await clickText(page, "library", clicks);
    await page.keyboard.press("Space");
    assert.equal(await page.locator(".row").first().textContent(), garden[0]);
    assert.equal(await paused(page), false);
    await page.keyboard.press("Space");
    assert.equal(await paused(page), true);
  }
  await retype(page, "garden", "small yard");
  const box = await row(page, "years.").boundingBox();
  await page.mouse.click(box.x + box.width - 4, box.y + box.height - 12);
  await page.keyboard.type(" Not now.");
  await saved(page);
  assert.equal(stored(library), "The small yard behind the old library was empty for many years. Not now.");
  assert.equal(await paused(page), true);
});
