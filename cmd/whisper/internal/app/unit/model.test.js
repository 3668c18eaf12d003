// The editing model, without a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { reach, removeLines, setSpeaker, setTime } from "../page/model/changes.js";
import { doubtsOf } from "../page/model/doubts.js";
import { Draft } from "../page/model/draft.js";
import { locate, spokenAt, textOf } from "../page/model/line.js";
import { findAll, replaceAll } from "../page/model/matches.js";
import { parseStamp, stamp } from "../page/model/times.js";
import { Typist } from "../page/model/typist.js";

/** A line as the app gives it. Line n starts at 10n s, and has a word a second. */
function stored(text, key) {
  const words = text.split(" ").map((word, i) => ({ word: ` ${word}`, start: 10 * key + i, end: 10 * key + i + 1, probability: word.includes("?") ? 0.1 : 0.9 }));
  return { key, after: key - 1, start: words[0].start, end: words.at(-1).end, text: ` ${text}`, words, speaker: "AB"[key % 2] };
}

function draftOf(...texts) {
  const draft = new Draft();
  draft.load(0, texts.map(stored));
  return draft;
}

const stretch = (line, offset, last = line, end = offset) => ({ from: { line, offset }, to: { line: last, offset: end } });
const shown = (draft) => draft.lines.map(({ text }) => text).join("|");
const timed = (draft) => draft.lines.map(({ text, start, end, speaker }) => `${speaker} ${start}-${end} ${text}`).join("|");
const type = (draft, where, ...texts) => new Typist(draft).type(texts, where);

test("splitting and joining keep each word's time and each line's speaker", () => {
  for (const [where, texts, want] of [
    [stretch(0, 3), ["", ""], "A 0-1 one|A 1-3 two three|B 10-12 four five"],
    [stretch(0, 4), ["", ""], "A 0-1 one|A 1-3 two three|B 10-12 four five"],
    [stretch(1, 2), ["", ""], "A 0-3 one two three|B 10-10.5 fo|B 10.5-12 ur five"],
    [stretch(0, 13), ["", ""], "A 0-3 one two three|A 3-3 |B 10-12 four five"],
    [stretch(1, 0), ["", ""], "A 0-3 one two three|B 10-10 |B 10-12 four five"],
    [stretch(0, 13, 1, 0), [""], "A 0-12 one two three four five"],
    [stretch(0, 4, 1, 5), ["and "], "A 0-12 one and five"],
    [stretch(0, 0, 1, 0), [""], "B 10-12 four five"],
    [stretch(0, 0, 1, 9), ["x"], "A 0-3 x"],
    [stretch(0, 4), ["a", "b", "c "], "A 0-1 one a|A 1-1 b|A 1-3 c two three|B 10-12 four five"],
  ]) {
    const draft = draftOf("one two three", "four five");
    const before = timed(draft);
    type(draft, where, ...texts);
    assert.equal(timed(draft), want);
    draft.undo();
    assert.equal(timed(draft), before);
    draft.redo();
    assert.equal(timed(draft), want);
  }
});

test("a word that is split and joined again is one word", () => {
  const draft = draftOf("together");
  type(draft, stretch(0, 2), "", "");
  assert.equal(draft.lines[1].lead, " ");
  type(draft, stretch(0, 2, 1, 0), "");
  assert.equal(shown(draft), "together");
  const unspaced = draftOf("今天天气");
  type(unspaced, stretch(0, 2), "", "");
  assert.equal(unspaced.lines[1].lead, "");
});

/** Types each text in turn, from a selection on. */
function keys(draft, where, inputs, typist = new Typist(draft)) {
  for (const input of inputs) {
    const caret = typist.type(input.split("\n"), where);
    where = { from: caret, to: caret };
  }
  return timed(draft);
}

test("lines that are pasted over lines keep their speakers and times", () => {
  for (const [inputs, want] of [
    [["a b c\nd e\nf a"], "A 0-3 a b c|B 10-12 d e|A 20-22 f a"],
    [["", "a b c\nd e\nf a"], "A 0-3 a b c|B 10-12 d e|A 20-22 f a"],
    [["A, b c\nx e\nf a"], "A 0-3 A, b c|B 10-12 x e|A 20-22 f a"],
    [["x\ny\nz"], "A 0-3 x|B 10-12 y|A 20-22 z"],
    [["d e\nf a"], "B 10-12 d e|A 20-22 f a"],
    [["new\na b c\nd\ne\nf a\n"], "A 0-0 new|A 0-3 a b c|B 10-11 d|B 11-12 e|A 20-22 f a|A 22-22 "],
    [["a b\nc d e\nf a"], "A 0-2 a b|B 2-12 c d e|A 20-22 f a"],
  ]) {
    const draft = draftOf("a b c", "d e", "f a");
    const before = timed(draft);
    assert.equal(keys(draft, stretch(0, 0, 2, 3), inputs), want);
    draft.undo();
    assert.equal(timed(draft), before);
  }
});

test("a line that is joined and split off again has its speaker back, and the space that was not selected", () => {
  const two = () => draftOf("one two three", "four five six");
  assert.equal(keys(two(), stretch(0, 13, 1, 0), ["", "\n"]), timed(two()));
  assert.equal(keys(two(), stretch(0, 8, 1, 4), ["3", "\n", "4", "!"]), "A 0-2 one two 3|B 11-13 4! five six");
  const draft = two();
  type(draft, stretch(0, 13, 1, 0), "");
  assert.equal(keys(draft, stretch(0, 18), ["\n"]), "A 0-11 one two three four|A 11-13 five six");
});

test("what is typed at speech without words is a line of its speaker's", () => {
  for (const [start, inputs, want] of [
    [5, ["x", "y"], "C 5-5 xy|B 10-12 a b|A 20-21 c"],
    [15, ["x", "y"], "B 10-12 a b|C 15-15 xy|A 20-21 c"],
    [15, ["\n", "x"], "B 10-12 a b|C 15-15 x|A 20-21 c"],
    [10.5, ["x"], "B 10-12 a x b|A 20-21 c"],
  ]) {
    const draft = draftOf("gone", "a b", "c");
    draft.change(removeLines(draft.lines, 0, 0).changes);
    const [typist, [doubt]] = [new Typist(draft), doubtsOf(draft.lines, [{ start, end: start + 0.4, speaker: "C" }])];
    typist.expect(doubt.stretch.from, doubt.speech);
    assert.equal(keys(draft, doubt.stretch, inputs, typist), want);
  }
});

test("any edits change the lines as they would a plain text, reach the app, and can all be undone", () => {
  let seed = 1;
  const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
  const bare = (text) => text.replace(/\s/g, "");
  for (let round = 0; round < 200; round++) {
    const draft = draftOf("one two three", "four", "five six", "seven eight nine");
    const [before, app] = [timed(draft), draft.lines.map(({ key, lead, text }) => ({ key, text: lead + text }))];
    const save = () => {
      const edits = draft.ledger.edits(draft.lines, "writer");
      for (const { index, was, text, after, removed } of edits) {
        const at = app.findIndex(({ key }) => key === index);
        if (at >= 0) assert.equal(app[at].text, was);
        if (at >= 0) app.splice(at, 1, ...(removed ? [] : [{ key: index, text }]));
        else if (!removed) app.splice(app.findIndex(({ key }) => key === after) + 1, 0, { key: index, text });
      }
      draft.ledger.settle(edits);
      assert.deepEqual(app, draft.lines.map(({ key, lead, text }) => ({ key, text: lead + text })));
    };
    for (let step = 0; step < 12; step++) {
      const { lines } = draft;
      const place = (line = random(lines.length)) => ({ line, offset: random(lines[line].text.length + 1) });
      const [from, to] = [place(), place()].sort((a, b) => a.line - b.line || a.offset - b.offset);
      const texts = [[""], ["x y"], ["", ""], ["p", "q", "r"]][random(4)];
      const all = stretch(0, 0, lines.length - 1, lines.at(-1).text.length);
      const want = textOf(lines, { from: all.from, to: from }) + texts.join("") + textOf(lines, { from: to, to: all.to });
      type(draft, { from, to }, ...texts);
      assert.equal(bare(shown(draft).replaceAll("|", "")), bare(want));
      if (random(4) === 0) draft.undo();
      if (random(3) === 0) save();
    }
    while (draft.canUndo) draft.undo();
    assert.equal(timed(draft), before);
    save();
  }
});

test("words stay in their places while the text around them is typed", () => {
  const draft = draftOf("the cat and the dog");
  type(draft, stretch(0, 4, 0, 7), "tiger");
  assert.deepEqual(locate(draft.lines[0]).map(({ from, intact }) => intact && from), [0, false, 10, 14, 18]);
  assert.equal(spokenAt(draft.lines, 3.5).located.from, 14);
});

test("deleting every line leaves one to type in", () => {
  const draft = draftOf("one", "two");
  draft.change(removeLines(draft.lines, 0, 1).changes);
  assert.deepEqual(draft.lines.map(({ text }) => text), [""]);
});

test("an edge pushes its neighbour's, and passes over no line", () => {
  const draft = draftOf("one two", "three four", "five");
  assert.deepEqual([reach(draft.lines, 1, "start", 30), reach(draft.lines, 1, "end", 30), reach(draft.lines, 2, "end", 30)], [[0.1, 11.9], [10.1, 20.9], [20.1, 30]]);
  draft.change(setTime(draft.lines, 1, "start", 1.5));
  assert.equal(timed(draft), "A 0-1.5 one two|B 1.5-12 three four|A 20-21 five");
  assert.deepEqual(draft.lines.map(({ fixed }) => fixed), [true, true, false]);
});

test("a change of speaker sends no text", () => {
  const draft = draftOf("one", "two");
  draft.change(setSpeaker(draft.lines, "B"));
  assert.deepEqual(draft.ledger.edits(draft.lines, "w"), [{ writer: "w", serial: 1, was: " one", index: 0, speaker: "B" }]);
});

test("undo takes back nothing of another window's, and loses nothing by it", () => {
  const draft = draftOf("one two three four", "five six");
  const hear = (...lines) => {
    draft.ledger.settle(draft.ledger.edits(draft.lines, "w"));
    draft.adopt(lines);
  };
  type(draft, stretch(0, 0, 0, 3), "1");
  hear(stored("1 two three 4", 0));
  draft.undo();
  assert.equal(shown(draft), "one two three 4|five six");
  type(draft, stretch(1, 4), "", "");
  hear({ ...stored("6", 2), key: draft.lines[2].key }, { ...stored("new", 3), after: 0 });
  assert.equal(draft.undo(), undefined);
  hear({ key: 0, removed: true });
  assert.equal(shown(draft), "new|five|6");
});

test("find takes one kind of mark for another, crosses lines, and knows whole words", () => {
  const { lines } = draftOf("I don’t know the", "way to Don's café", "cafés 東京", "都");
  const found = (query, options) => findAll(lines, query, options).map((match) => textOf(lines, match)).join("|");
  assert.equal(found("don't"), "don’t");
  assert.equal(found("know  the way"), "know the\nway");
  assert.equal(found("the "), "the");
  assert.equal(found("don", { wholeWords: true }), "Don");
  assert.equal(found("don", { matchCase: true }), "don");
  assert.equal(found("cafe\u0301", { wholeWords: true }), "café");
  assert.equal(found("京都", { wholeWords: true }), "京\n都");
  assert.equal(found(".*"), "");
});

test("replacing across lines keeps them apart, and is one step", () => {
  const draft = draftOf("in New", "York or New", "York", "New York");
  draft.changeInTurn(replaceAll(draft.lines, findAll(draft.lines, "new york"), "NYC"));
  assert.equal(shown(draft), "in NYC|or NYC|NYC");
  draft.undo();
  assert.equal(shown(draft), "in New|York or New|York|New York");
});

test("the places to check are in order of time, and a word that was corrected is none", () => {
  const draft = draftOf("one two?", "(three?) four");
  const places = () => doubtsOf(draft.lines, [{ start: 5, end: 8 }]).map(({ start, stretch }) => `${start} ${textOf(draft.lines, stretch)}`);
  assert.deepEqual(places(), ["1 two", "5 ", "10 three"]);
  type(draft, stretch(0, 4, 0, 7), "too");
  assert.deepEqual(places(), ["5 ", "10 three"]);
});

test("times are read as they are written", () => {
  assert.deepEqual([0, 65.25, 600, 3599.9996, 36001].map(stamp), ["0:00.000", "1:05.250", "10:00.000", "1:00:00.000", "10:00:01.000"]);
  assert.deepEqual(["75.5", "1:15.5", "00:01:15,500", "1:75", "-1", "", "1e3"].map(parseStamp), [75.5, 75.5, 75.5, NaN, NaN, NaN, NaN]);
});
