"""Makes conversations out of the chapters' readers, with short replies, overlap, phone bands and rooms."""

import argparse
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import signal

from . import corpus, outputs
from .corpus import Recording, Span
from .files import EvalError, write_rows

Samples = NDArray[np.float32]

RATE = 16000
MOST_SPEAKERS = 6
CONDITIONS = ("clean", "room", "phone", "call")
# A phrase ends at a pause of CUT seconds and keeps MARGIN of it. A reference turn goes on over pauses under BRIDGE.
CUT, MARGIN, BRIDGE = 0.14, 0.06, 0.3
LONGEST_REPLY, LEAST_HEARD = 0.8, 4


@dataclass(frozen=True)
class Chapter:
    samples: Samples
    phrases: Sequence[Sequence[Span]]


@dataclass
class Speaker:
    name: str
    chapters: Sequence[Chapter]
    track: Samples
    words: list[tuple[Span, str]] = field(default_factory=list)
    free: float = 0

    def say(self, chapter: Chapter, words: Sequence[Span], at: float, kind: str) -> float:
        """Puts words of a chapter on the speaker's track, from a time on. Returns when they end."""
        first = max(0, words[0].start - MARGIN)
        clip = chapter.samples[round(first * RATE) : round((words[-1].end + MARGIN) * RATE)]
        shift = max(at, self.free + MARGIN) - words[0].start
        self.track[round((first + shift) * RATE) :][: len(clip)] += clip * signal.windows.tukey(len(clip), 320 / len(clip))
        self.words += [(Span(word.start + shift, word.end + shift, word.text.strip()), kind) for word in words]
        self.free = words[-1].end + shift + MARGIN
        return words[-1].end + shift

    def reply(self, random: np.random.Generator, at: float, kind: str) -> float:
        """Says a word that the reader said between two pauses."""
        alone = [(chapter, phrase) for chapter in self.chapters for phrase in chapter.phrases if is_reply(phrase)]
        return self.say(*alone[random.integers(len(alone))], at, kind) if alone else at

    def talk(self, random: np.random.Generator, at: float, seconds: float) -> float:
        chapter = self.chapters[int(random.integers(len(self.chapters)))]
        words: list[Span] = []
        for phrase in chapter.phrases[int(random.integers(len(chapter.phrases) - 1)) :]:
            if len(words) > 1 and phrase[-1].end - words[0].start > seconds:
                break
            words += phrase
        return self.say(chapter, words, at, "turn")


def is_reply(phrase: Sequence[Span]) -> bool:
    return len(phrase) == 1 and 0.2 <= phrase[0].end - phrase[0].start <= LONGEST_REPLY


def runs(words: Sequence[Span], pause: float) -> Iterator[Sequence[Span]]:
    """Cuts words wherever they are a pause apart."""
    first = 0
    for index in range(1, len(words) + 1):
        if index == len(words) or words[index].start - words[index - 1].end >= pause:
            yield words[first:index]
            first = index


def ffmpeg(*arguments: str | Path, given: bytes = b"") -> bytes:
    return subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], input=given, check=True, stdout=subprocess.PIPE).stdout


def load(recording: Recording, transcripts: Path) -> Chapter:
    samples = np.frombuffer(ffmpeg("-i", recording.audio, "-ac", "1", "-ar", str(RATE), "-f", "f32le", "-"), np.float32)
    words = outputs.read(outputs.path_of(transcripts, recording)).words
    return Chapter(samples * np.float32(0.05 / samples.std()), list(runs(words, CUT)))


def converse(random: np.random.Generator, speakers: Sequence[Speaker], seconds: float) -> float:
    """Lets the speakers take turns, of whom some talk far more than others. Returns when they end."""
    shares, waiting = random.dirichlet([2] * len(speakers)) + 0.03, list(range(len(speakers)))
    time, last = 0.5, -1

    def other() -> int:
        odds = np.where(np.arange(len(speakers)) == last, 1e-9, shares)
        return int(random.choice(len(speakers), p=odds / odds.sum()))

    while time < seconds or waiting:
        length = min(25, random.lognormal(1.3, 0.8))
        # Each has at least one turn of some length, without which nobody could count them.
        if waiting and time > seconds / 2:
            last, length = waiting[0], max(length, 2 * LEAST_HEARD)
        else:
            last = other()
        start, time = time, speakers[last].talk(random, time, length)
        if last in waiting and time - start >= LEAST_HEARD:
            waiting.remove(last)
        if len(speakers) > 1 and time - start > 3 and random.random() < 0.2:
            speakers[other()].reply(random, random.uniform(start + 1, time - 1.5), "aside")
        if len(speakers) > 1 and random.random() < 0.3:
            last = other()
            time = speakers[last].reply(random, time + random.uniform(0.1, 0.6), "reply") + random.uniform(0.1, 0.7)
        else:
            time += random.uniform(-0.7, 0) if random.random() < 0.2 else random.gamma(2, 0.2)
    return max(speaker.free for speaker in speakers) + 0.5


def in_room(random: np.random.Generator, track: Samples, decay: float) -> Samples:
    """Adds reflections that fall by 60 dB in decay seconds, and are 0 to 8 dB under the direct sound."""
    response = random.standard_normal(round(decay * RATE)) * np.logspace(0, -3, round(decay * RATE))
    response[:48] = 0
    response *= 10 ** (random.uniform(-8, 0) / 20) / np.linalg.norm(response)
    response[0] = 1
    heard: Samples = signal.oaconvolve(track, response.astype(np.float32))[: len(track)]
    return heard


def on_phone(track: Samples) -> Samples:
    heard: Samples = signal.sosfilt(signal.butter(6, (300, 3400), "bandpass", fs=RATE, output="sos"), track).astype(np.float32)
    return heard


def mix(random: np.random.Generator, tracks: list[Samples], condition: str) -> Samples:
    """In a call, every second speaker is on the phone and the others are in a room."""
    decay, total = random.uniform(0.25, 0.6), np.zeros_like(tracks[0])
    for index, track in enumerate(tracks):
        if condition == "room" or (condition == "call" and index % 2 == 0):
            track = in_room(random, track, decay)
        elif condition == "call":
            track = on_phone(track)
        total += track * np.float32(10 ** (random.uniform(-6, 3) / 20))
    if condition != "clean":
        noise = signal.lfilter([1], [1, -0.9], random.standard_normal(len(total)))
        total += noise * (total.std() / noise.std() * 10 ** (-random.uniform(15, 30) / 20))
    return on_phone(total) if condition == "phone" else total


def make(random: np.random.Generator, readers: dict[str, list[Chapter]], count: int, seconds: float, stem: Path) -> None:
    """Writes the audio, the turns in .rttm, and each word's times, text, speaker and kind in .said.tsv."""
    room = round((seconds + 60 * count) * RATE)
    chosen = random.choice(sorted(readers), count, replace=False)
    # Most speakers keep to one chapter. The others' voices change as they do from one day to the next.
    days = [random.permutation(len(readers[name]))[: 1 if random.random() < 0.75 else 2] for name in chosen]
    speakers = [
        Speaker(name, [readers[name][day] for day in some], np.zeros(room, np.float32))
        for name, some in zip(chosen, days, strict=True)
    ]
    end = round(converse(random, speakers, seconds) * RATE)
    audio = mix(random, [speaker.track[:end] for speaker in speakers], stem.name.split("-")[0])
    raw = ["-f", "f32le", "-ar", str(RATE), "-i", "-"]
    ffmpeg(*raw, "-b:a", "32k", "-compression_level", "3", f"{stem}.opus", given=audio.tobytes())
    spoken = {each.name: [word for word, _ in each.words] for each in speakers}
    turns = sorted((run[0].start, run[-1].end, name) for name, words in spoken.items() for run in runs(words, BRIDGE))
    lines = (f"SPEAKER {stem.name} 1 {start:.3f} {end - start:.3f} <NA> <NA> {name} <NA> <NA>\n" for start, end, name in turns)
    Path(f"{stem}.rttm").write_text("".join(lines))
    said = sorted((w.start, w.end, w.text, each.name, kind) for each in speakers for w, kind in each.words)
    write_rows(Path(f"{stem}.said.tsv"), ((f"{start:.2f}", f"{end:.2f}", *rest) for start, end, *rest in said))


def build(args: argparse.Namespace) -> None:
    chapters = corpus.Selection(args.part, ["chapters"]).of(corpus.load(args.corpus))
    if not all(outputs.path_of(args.work, each).is_file() for each in chapters):
        outputs.transcribe(args.whisper.absolute(), chapters, ["-m", "base", "-l", "en", "--overwrite"], args.work)
    readers = defaultdict(list)
    for each in chapters:
        readers[each.audio.stem.split("-")[0]].append(load(each, args.work))
    if len(readers) < MOST_SPEAKERS:
        raise EvalError(f"{args.corpus} has chapters of {len(readers)} readers, and conversations need {MOST_SPEAKERS}")
    args.folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(corpus.PARTS.index(args.part))
    for condition in CONDITIONS:
        for count in range(1, MOST_SPEAKERS + 1):
            for length, seconds in ("short", 20 + 10 * count), ("long", 120 + 20 * count):
                make(random, readers, count, seconds, args.folder / f"{condition}-{count}-{length}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="eval.conversations", description=__doc__)
    add = parser.add_argument
    add("--corpus", type=Path, required=True, help="the folder with index.tsv, whose chapters are named READER-CHAPTER")
    add("--part", choices=corpus.PARTS, default="tune")
    add("--whisper", type=Path, default=Path("whisper"), help="the program, which times the readers' words")
    add("--work", type=Path, default=Path("build/eval/readers"), help="keeps those times")
    add("folder", type=Path, help="the folder to make")
    try:
        build(parser.parse_args())
    except (EvalError, OSError) as error:
        sys.exit(f"eval: {error}")


if __name__ == "__main__":
    main()
