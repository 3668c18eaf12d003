"""Scores whisper align: on chapters whose text or subtitles were spoiled, and on recordings whose words have known times."""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pysubs2

from .corpus import PARTS, Span, span
from .files import EvalError, read_rows, read_text

RATE, FRAME = 16000, 160
# Seconds within which a sentence's start, and a cue's edges, are right.
SENTENCE_LEEWAY, CUE_LEEWAY = 0.3, 0.2
# How subtitles are spoiled, and the seconds of the scene that the recording lacks.
LATE, DRIFT, SCENE = 7.0, 1.04, 20.0
KINDS = ("lines", "run-on", "late", "cut", "words")


@dataclass(frozen=True)
class Line:
    """A sentence of a script. One that is foreign has no start."""

    text: str
    start: float | None = None


def onsets(audio: Path, utterances: Sequence[Span]) -> list[float]:
    """Returns when each utterance first stays within 25 dB of its loudest for 50 ms, above 150 Hz."""
    command = ["ffmpeg", "-v", "error", "-i", str(audio), "-af", "highpass=150", "-ar", str(RATE), "-ac", "1", "-f", "f32le", "-"]
    samples = np.frombuffer(subprocess.run(command, capture_output=True, check=True).stdout, np.float32)
    power = np.square(samples[: len(samples) // FRAME * FRAME]).reshape(-1, FRAME).mean(axis=1)
    found = []
    for start, end, _ in utterances:
        own = power[round(start * RATE / FRAME) : round(end * RATE / FRAME)]
        loud = np.convolve(own > np.quantile(own, 0.98) * 10**-2.5, np.ones(5), "valid") == 5
        found.append(start + int(loud.argmax()) * FRAME / RATE)
    return found


def spoil(lines: Sequence[Line], foreign: Sequence[str], chance: random.Random) -> list[Line]:
    """Takes a tenth of the lines out, and puts as many foreign ones in."""
    count = max(round(len(lines) / 10), 1)
    gone = set(chance.sample(range(len(lines)), count))
    script = [line for i, line in enumerate(lines) if i not in gone]
    for text in chance.sample(list(foreign), count):
        script.insert(chance.randint(0, len(script)), Line(text))
    return script


def score_script(script: Sequence[Line], timed: Sequence[Span], discarded: Sequence[Span]) -> Counter[str]:
    """Counts the true lines that start on time, and the foreign ones of which most words were discarded."""
    passages = [(each.start, 0, each.text.split(), None) for each in discarded]
    words = sorted(passages + [(word.start, 1, word.text.split(), word.start) for word in timed], key=lambda each: each[:2])
    starts = [start for _, _, texts, start in words for _ in texts]
    given = " ".join(line.text for line in script).split()
    if sorted(text for _, _, texts, _ in words for text in texts) != sorted(given):
        raise EvalError("the output does not have the script's words")
    counts: Counter[str] = Counter()
    for line in script:
        own, starts = starts[: len(line.text.split())], starts[len(line.text.split()) :]
        if line.start is None:
            counts.update(foreign=1, reported=int(2 * own.count(None) > len(own)))
        else:
            on_time = own[0] is not None and abs(own[0] - line.start) <= SENTENCE_LEEWAY
            counts.update(true=1, on_time=int(on_time), words=len(own), lost=own.count(None))
    return counts


def score_cues(true: Sequence[Span], mended: Sequence[Span]) -> Counter[str]:
    """Counts the cues that are back with both edges, and those that should not be there."""

    def same(a: Span, b: Span) -> bool:
        return a.text == b.text and max(abs(a.start - b.start), abs(a.end - b.end)) <= CUE_LEEWAY

    extra = Counter(cue.text for cue in mended) - Counter(cue.text for cue in true)
    return Counter(cues=len(true), right=sum(any(same(cue, other) for other in mended) for cue in true), extra=extra.total())


def spoiled_cues(true: Sequence[Span], scene: Sequence[str]) -> list[Span]:
    """Makes cues late and slow, with those of a scene in their middle."""
    half, cues = len(true) // 2, list(true)
    if scene:
        at, length = true[half].start, SCENE / len(scene)
        added = [Span(at + i * length, at + (i + 1) * length, text) for i, text in enumerate(scene)]
        cues[half:] = added + [Span(start + SCENE, end + SCENE, text) for start, end, text in true[half:]]
    return [Span(LATE + start * DRIFT, LATE + end * DRIFT, text) for start, end, text in cues]


Align = Callable[[Path, str, str], str]


def read_json(text: str) -> tuple[list[Span], list[Span]]:
    found = json.loads(text)
    words = [Span(word["start"], word["end"], word["word"]) for segment in found["segments"] for word in segment["words"]]
    return words, [Span(each["start"], each["end"], each["text"]) for each in found.get("discarded", [])]


def chapter(align: Align, kind: str, audio: Path, utterances: Sequence[Span], foreign: Sequence[str]) -> Counter[str]:
    chance, starts = random.Random(audio.stem), onsets(audio, utterances)
    if kind in ("lines", "run-on"):
        script = spoil([Line(each.text, start) for each, start in zip(utterances, starts, strict=True)], foreign, chance)
        text = ("\n" if kind == "lines" else " ").join(line.text for line in script)
        return score_script(script, *read_json(align(audio, text, "json")))
    true = [Span(start, each.end, each.text) for each, start in zip(utterances, starts, strict=True)]
    given = pysubs2.SSAFile()
    for start, end, text in spoiled_cues(true, chance.sample(list(foreign), 3) if kind == "cut" else []):
        given.append(pysubs2.SSAEvent(start=round(start * 1000), end=round(end * 1000), text=text))
    mended = pysubs2.SSAFile.from_string(align(audio, given.to_string("srt"), "srt"), format_="srt")
    return score_cues(true, [Span(cue.start / 1000, cue.end / 1000, cue.text) for cue in mended])


def word_edges(align: Align, folder: Path) -> str:
    errors = []
    for path in sorted(folder.glob("*.words.tsv")):
        true = read_rows(path, "start end word", span)
        audio = path.with_name(path.name.replace(".words.tsv", ".flac"))
        timed, discarded = read_json(align(audio, " ".join(word.text for word in true), "json"))
        if discarded:
            raise EvalError(f"{path}: {discarded[0].text!r} was not found")
        errors += [abs(a - b) for said, word in zip(true, timed, strict=True) for a, b in zip(said[:2], word[:2], strict=True)]
    if not errors:
        raise EvalError(f"{folder} has no NAME.words.tsv")
    return f"{len(errors) // 2} words, edges off by {1000 * np.mean(errors):.0f} ms on average"


def readers(part: str) -> set[str]:
    rows = read_rows(Path(__file__).with_name("split.tsv"), "part names", lambda own, names: names.split() if own == part else [])
    return {name for names in rows for name in names}


def describe(counts: Counter[str]) -> str:
    def share(part: str, whole: str) -> str:
        return f"{counts[part]} of {counts[whole]} ({100 * counts[part] / counts[whole]:.1f}%)"

    if counts["cues"]:
        return f"cues right: {share('right', 'cues')}; cues too many: {counts['extra']}"
    found = f"sentences on time: {share('on_time', 'true')}; foreign reported: {share('reported', 'foreign')}"
    return f"{found}; true words lost: {share('lost', 'words')}"


def evaluate(args: argparse.Namespace) -> None:
    def align(audio: Path, text: str, form: str) -> str:
        with tempfile.TemporaryDirectory() as folder:
            given, out = Path(folder, "given"), Path(folder, f"out.{form}")
            given.write_text(text, encoding="utf-8")
            command = [args.whisper.absolute(), "align", audio, given, "-m", args.model, "-o", out]
            done = subprocess.run(command, capture_output=True, encoding="utf-8")
            if done.returncode != 0:
                raise EvalError(f"whisper align failed on {audio}: {done.stderr.strip()}")
            return read_text(out)

    wanted = readers(args.part)
    names = [path.stem for path in sorted(args.chapters.glob("*.opus")) if path.name.split("-")[0] in wanted]
    texts = {name: read_rows(args.chapters / f"{name}.segments.tsv", "start end text", span) for name in names}
    if not (chosen := [name for name in names if name.startswith(tuple(args.only))]):
        raise EvalError(f"{args.chapters} has no such chapters in part {args.part}")
    for kind in args.kinds:
        if kind == "words":
            print(f"words: {word_edges(align, args.corpus / 'words')}", flush=True)
            continue
        total: Counter[str] = Counter()
        for name in chosen:
            foreign = [each.text for other in names if other.split("-")[0] != name.split("-")[0] for each in texts[other]]
            total.update(chapter(align, kind, args.chapters / f"{name}.opus", texts[name], foreign))
        print(f"{kind}: {describe(total)}", flush=True)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="eval.align", description=__doc__)
    add = parser.add_argument
    add("--chapters", type=Path, required=True, help="the folder with NAME.opus and NAME.segments.tsv")
    add("--corpus", type=Path, required=True, help="the corpus with the set words")
    add("--part", choices=PARTS, default="tune")
    add("--only", type=lambda text: text.split(","), default=[""], help="prefixes of the chapters' names, with commas between")
    add("--kinds", type=lambda text: text.split(","), default=KINDS, help=f"some of {','.join(KINDS)}")
    add("--model", default="base")
    add("--whisper", type=Path, default=Path("whisper"), help="the program")
    args = parser.parse_args(arguments)
    if unknown := set(args.kinds) - set(KINDS):
        parser.error(f"unknown kind {unknown.pop()}: choose from {', '.join(KINDS)}")
    try:
        evaluate(args)
    except (EvalError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"eval: {error}")


if __name__ == "__main__":
    main()
