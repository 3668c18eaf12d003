"""Times whisper beside faster-whisper, and optionally whisper.cpp, on the CPU.

Parakeet is timed beside transformers, and beside whisper's own turbo.

Each run is a whole process on the same weights, threads and 16 kHz WAV files, with the language
given to Whisper. The programs run in turn, and the table has the median of the rounds. It needs ffmpeg and
`pip install faster-whisper transformers torch`; see docs/performance.md.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

# The variables that hold whisper, CTranslate2 and its two matrix libraries to AVX2.
AVX2_ONLY = {
    "WHISPER_CPU_LEVEL": "avx2",
    "CT2_FORCE_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}

LONG_FILES = ("long/columbia-address.mp3", "long/fir-tree.mp3")
CLIP = ("english/jfk.wav",)


@dataclass(frozen=True)
class Case:
    """A row of the table. Long files go to faster-whisper's batched pipeline."""

    model: str
    files: tuple[str, ...]
    beam: int = 1
    batched: bool = True


CASES = {
    "base-long": Case("base", LONG_FILES),
    "base-beam": Case("base", LONG_FILES, beam=5),
    "small-long": Case("small", LONG_FILES[:1]),
    "base-clip": Case("base", CLIP, batched=False),
    "small-clip": Case("small", CLIP, batched=False),
    "parakeet-long": Case("parakeet", LONG_FILES[1:]),
}

CONVERTER = """
import sys
from ctranslate2.converters import TransformersConverter
TransformersConverter(sys.argv[1], copy_files=["tokenizer.json"]).convert(sys.argv[2], quantization="int8")
"""

PEER = """
import sys
from faster_whisper import BatchedInferencePipeline, WhisperModel
folder, threads, beam, batch, *files = sys.argv[1:]
model = WhisperModel(folder, device="cpu", compute_type="int8", cpu_threads=int(threads))
options = {"language": "en", "beam_size": int(beam)}
if batch != "1":
    model, options["batch_size"] = BatchedInferencePipeline(model), int(batch)
for file in files:
    print("".join(segment.text for segment in model.transcribe(file, **options)[0]))
"""

PARAKEET_PEER = """
import sys, wave, torch
from transformers import AutoProcessor, ParakeetForTDT
name, threads, *files = sys.argv[1:]
torch.set_num_threads(int(threads))
processor, model = AutoProcessor.from_pretrained(name), ParakeetForTDT.from_pretrained(name)
for file in files:
    with wave.open(file) as sound:
        samples = torch.frombuffer(bytearray(sound.readframes(sound.getnframes())), dtype=torch.int16) / 32768
    for batch in samples.split(4 * 30 * 16000):
        inputs = processor([window.numpy() for window in batch.split(30 * 16000)], sampling_rate=16000)
        tokens = model.generate(**inputs, max_new_tokens=1000).sequences
        print(*processor.batch_decode(tokens, skip_special_tokens=True))
"""


def prepare(output: Path, command: list[str | Path]) -> Path:
    """Runs the command that makes a file or folder, unless that is there already."""
    if not output.exists():
        subprocess.run(command, check=True, stdout=sys.stderr)
    return output


def commands(case: Case, args: argparse.Namespace) -> dict[str, list[str | Path]]:
    """Returns each program's command for a case, and makes what they read."""
    files = []
    for name in case.files:
        wav = args.work / f"{Path(name).stem}.wav"
        files.append(prepare(wav, ["ffmpeg", "-v", "error", "-i", args.speech / name, "-ac", "1", "-ar", "16000", wav]))
    threads, beam = str(args.threads), str(case.beam)

    def whisper(model: str) -> list[str | Path]:
        language = [] if model == "parakeet" else ["--language", "en"]
        return [
            args.whisper, "transcribe", "--quiet", "--device", "cpu", *language, "--model", model,
            "--threads", threads, "--beam-size", beam, "--output-dir", args.work / "text", "--overwrite", *files,
        ]

    if case.model == "parakeet":
        peer: list[str | Path] = [sys.executable, "-c", PARAKEET_PEER, "nvidia/parakeet-tdt-0.6b-v3", threads, *files]
        return {"whisper": whisper(case.model), "whisper, turbo": whisper("turbo"), "transformers": peer}
    folder = args.work / f"ct2-{case.model}"
    prepare(folder, [sys.executable, "-c", CONVERTER, f"openai/whisper-{case.model}", folder])
    result: dict[str, list[str | Path]] = {
        "whisper": whisper(case.model),
        "faster-whisper": [sys.executable, "-c", PEER, folder, threads, beam, "8" if case.batched else "1", *files],
    }
    if args.whisper_cpp and not case.batched:
        weights = args.work / f"{case.model}-q8_0.bin"
        prepare(weights, [args.whisper, "models", "convert", "--type", "q8_0", case.model, weights])
        result["whisper.cpp"] = [args.whisper_cpp, "-m", weights, "-t", threads, "-l", "en", "-bs", beam, "-np", *files]
    return result


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Returns a command's seconds and its peak resident megabytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{command[0]} failed with status {os.waitstatus_to_exitcode(status)}")
    return seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def compare(name: str, args: argparse.Namespace) -> None:
    """Prints a row for each program."""
    case = CASES[name]
    # A first run on the clip fills each program's caches.
    for command in commands(Case(case.model, CLIP, batched=False), args).values():
        measure(command)
    programs = commands(case, args)
    rounds = [{program: measure(command) for program, command in programs.items()} for _ in range(args.rounds)]
    ours = statistics.median(result["whisper"][0] for result in rounds)
    for program in programs:
        times, peaks = zip(*(result[program] for result in rounds), strict=True)
        seconds = statistics.median(times)
        print(f"| {name} | {program} | {seconds:.2f} | {seconds / ours:.2f} | {max(peaks):.0f} |", flush=True)


def main() -> None:
    """Runs the chosen cases."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--speech", type=Path, required=True, help=f"the folder with {', '.join(LONG_FILES + CLIP)}")
    parser.add_argument("--whisper", type=Path, default=Path("whisper").absolute())
    parser.add_argument("--whisper-cpp", type=Path, help="whisper.cpp's whisper-cli, to time on the clip")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="keeps converted audio and weights")
    parser.add_argument("--case", choices=CASES, action="append", help="run only this case; may be repeated")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--avx2", action="store_true", help="use no instructions beyond AVX2")
    args = parser.parse_args()
    if args.avx2:
        os.environ.update(AVX2_ONLY)
    args.work.mkdir(parents=True, exist_ok=True)
    print("| case | program | seconds | time over whisper's | peak MB |\n|---|---|---|---|---|")
    for name in args.case or CASES:
        compare(name, args)


if __name__ == "__main__":
    main()
