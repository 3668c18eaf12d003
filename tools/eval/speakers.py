"""Scores who said what, on a folder of recordings that each have their true turns in an .rttm file."""

import argparse
import json
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from .files import EvalError, read_rows, read_text

FRAMES = 100  # a second


@dataclass(frozen=True)
class Spoken:
    """A turn or a word. A reference word's kind is turn, reply (a turn of one word) or aside (said over another's turn)."""

    start: float
    end: float
    speaker: str
    text: str = ""
    kind: str = ""


def read_turns(path: Path) -> list[Spoken]:
    try:
        rows = [line.split() for line in read_text(path).splitlines() if line.strip()]
        return [Spoken(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
    except (IndexError, ValueError) as error:
        raise EvalError(f"{path} is not RTTM: {error}") from error


def read_words(path: Path) -> list[Spoken]:
    def word(start: str, end: str, text: str, speaker: str, kind: str) -> Spoken:
        return Spoken(float(start), float(end), speaker, text, kind)

    return read_rows(path, "start end word speaker kind", word) if path.is_file() else []


def read_output(path: Path) -> tuple[list[Spoken], list[Spoken]]:
    """Returns a transcript's turns and words."""
    try:
        found = json.loads(read_text(path))
        words = [word for segment in found["segments"] for word in segment["words"]]
        turns = [Spoken(turn["start"], turn["end"], turn["speaker"]) for turn in found.get("turns", [])]
        return turns, [Spoken(word["start"], word["end"], word["speaker"], word["word"]) for word in words]
    except (KeyError, ValueError, TypeError) as error:
        raise EvalError(f"{path} is not what whisper transcribe --diarize -f json writes: {error!r}") from error


def activity(turns: Sequence[Spoken], frames: int) -> tuple[list[str], NDArray[np.int64]]:
    """Returns the speakers, and for each a row that has 1 in the frames where they speak."""
    names = sorted({turn.speaker for turn in turns})
    active = np.zeros((len(names), frames), np.int64)
    for turn in turns:
        active[names.index(turn.speaker), round(turn.start * FRAMES) : round(turn.end * FRAMES)] = 1
    return names, active


def source_of(word: Spoken, said: Sequence[Spoken]) -> Spoken | None:
    """Returns the reference word that was written as this one: of those at its time, one spelled alike, or the nearest."""

    def letters(each: Spoken) -> str:
        return "".join(filter(str.isalnum, each.text.lower()))

    near = [each for each in said if each.start - 0.2 < word.end and word.start < each.end + 0.2]
    near.sort(key=lambda each: (letters(each) != letters(word), abs(each.start + each.end - word.start - word.end)))
    return near[0] if near else None


def score(true: Sequence[Spoken], said: Sequence[Spoken], turns: Sequence[Spoken], words: Sequence[Spoken]) -> Counter[str]:
    """Counts frames and words, with labels paired to true speakers so that they share the most time."""
    frames = round(max((turn.end for turn in [*true, *turns]), default=0) * FRAMES)
    (people, wanted), (labels, got) = activity(true, frames), activity(turns, frames)
    shared = wanted @ got.T
    rows, columns = linear_sum_assignment(shared, maximize=True)
    person = {labels[column]: people[row] for row, column in zip(rows, columns, strict=True)}
    surplus = got.sum(0) - wanted.sum(0)
    counts = Counter(files=1, counted=len(labels) == len(people), people=len(people), labels=len(labels))
    counts.update(speech=int(wanted.sum()), missed=int(-surplus[surplus < 0].sum()), added=int(surplus[surplus > 0].sum()))
    counts["confused"] = counts["speech"] - counts["missed"] - int(shared[rows, columns].sum())
    for word in words:
        if source := source_of(word, said):
            right = person.get(word.speaker) == source.speaker
            counts.update(words=1, right=right, replies=source.kind == "reply", right_replies=right and source.kind == "reply")
    return counts


def table(rows: dict[str, Counter[str]]) -> str:
    def share(part: int, whole: int) -> str:
        return f"{100 * part / whole:9.1f}" if whole else " " * 9

    heads = ["error", "missed", "added", "confused", "words", "replies"]
    lines = [f"{'in %':18}{''.join(f'{head:>9}' for head in heads)}  count right"]
    for name, c in rows.items():
        errors = [c["missed"] + c["added"] + c["confused"], c["missed"], c["added"], c["confused"]]
        cells = [share(each, c["speech"]) for each in errors]
        cells += [share(c["right"], c["words"]), share(c["right_replies"], c["replies"])]
        count = f"{c['counted']} of {c['files']}" if c["files"] > 1 else f"{c['labels']} for {c['people']}"
        lines.append(f"{name:18}{''.join(cells)}  {count}")
    return "\n".join(lines)


def evaluate(args: argparse.Namespace) -> str:
    references = sorted(args.folder.glob("*.rttm"))
    if not references:
        raise EvalError(f"{args.folder} has no .rttm file")
    if not args.outputs:
        flags = ["--diarize", "-m", args.model, "-f", "json", "--overwrite", "--output-dir", args.work, *shlex.split(args.flags)]
        if status := subprocess.run([args.whisper.absolute(), "transcribe", args.folder, *flags]).returncode:
            raise EvalError(f"whisper transcribe ended with status {status}")
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    total: Counter[str] = Counter()
    for path in references:
        output = read_output((args.outputs or args.work) / f"{path.stem}.json")
        counts = score(read_turns(path), read_words(path.with_suffix(".said.tsv")), *output)
        rows[path.stem if args.each else path.stem.split("-")[0]].update(counts)
        total.update(counts)
    return table({**rows, "all": total})


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="eval.speakers", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="has NAME.rttm beside each recording, and may have NAME.said.tsv")
    add("--model", default="base")
    add("--flags", default="", help="more flags for whisper transcribe")
    add("--outputs", type=Path, help="score the JSON in this folder, and transcribe nothing")
    add("--each", action="store_true", help="a row for each file, not for each first word of their names")
    add("--whisper", type=Path, default=Path("whisper"), help="the program")
    add("--work", type=Path, default=Path("build/eval/speakers"), help="keeps the last outputs")
    try:
        print(evaluate(parser.parse_args(arguments)))
    except (EvalError, OSError) as error:
        sys.exit(f"eval: {error}")


if __name__ == "__main__":
    main()
