"""Records what transformers' ParakeetForTDT makes of some clips, for model/parakeet's tests.

For each clip, the file has NAME.frames, the encoder's output, and NAME.tokens, a row of id, frame and
duration for each token, with NAME.logprobs. NAME is the clip's file name. It needs ffmpeg and
`pip install transformers torch`; see docs/internals/parakeet.md.
"""

import argparse
import subprocess
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import ParakeetFeatureExtractor, ParakeetForTDT

RATE = 16000


def read(path: Path) -> torch.Tensor:
    """Returns a file's samples."""
    command = ["ffmpeg", "-v", "error", "-i", str(path), "-ac", "1", "-ar", str(RATE), "-f", "f32le", "-"]
    return torch.frombuffer(bytearray(subprocess.check_output(command)), dtype=torch.float32)


def record(model: ParakeetForTDT, samples: torch.Tensor) -> dict[str, torch.Tensor]:
    """Runs the model's own search, and listens to its encoder and its joint network."""
    inputs = ParakeetFeatureExtractor(feature_size=128)(samples, sampling_rate=RATE, return_tensors="pt")
    frames, logits, blank = [], [], model.config.blank_token_id
    with (
        model.encoder.register_forward_hook(lambda _, __, out: frames.append(out[0][out.attention_mask.bool()])),
        model.joint.register_forward_hook(lambda _, __, out: logits.append(out.flatten()[: blank + 1])),
    ):
        result = model.generate(
            **inputs,
            decoder_start_token_id=blank,
            suppress_tokens=list(range(blank + 1, blank + 1 + len(model.config.durations))),
            eos_token_id=None,
            max_new_tokens=len(samples),
        )
    ids, durations = result.sequences[0, 1:], result.durations[0, 1:]
    tokens = torch.stack([ids, durations.cumsum(0) - durations, durations], dim=1)
    logprobs = torch.stack(logits).log_softmax(dim=1).max(dim=1).values
    return {"frames": frames[0], "tokens": tokens[ids != blank].int(), "logprobs": logprobs[ids != blank]}


def main() -> None:
    """Records each clip."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a folder, or a name on Hugging Face")
    parser.add_argument("output", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    args = parser.parse_args()
    torch.set_grad_enabled(False)
    model = ParakeetForTDT.from_pretrained(args.model, dtype=torch.float32).eval()
    results = {clip.name: record(model, read(clip)) for clip in args.clips}
    save_file({f"{name}.{key}": value for name in results for key, value in results[name].items()}, args.output)


if __name__ == "__main__":
    main()
