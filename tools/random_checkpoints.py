"""Saves Whisper checkpoints with random weights, each with what transformers computes from it.

They cover the shapes and storage formats for which no real weights are at hand.
TestMatchesTransformers in model/ compares with them: see docs/internals/testing.md.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

SAMPLE_RATE = 16000
TEXT_TOKENS = 50257
# More than one decoder pass holds, so that a later pass reads the cache of an earlier one.
SEQUENCE_LENGTH = 70


@dataclass(frozen=True)
class Case:
    """The shape of a checkpoint, and how it is stored."""

    width: int
    encoder_layers: int
    decoder_layers: int
    bands: int
    vocabulary: int
    dtype: torch.dtype
    shard_size: str = "50GB"
    hidden: tuple[int, int] | None = None  # of the encoder and the decoder, if not 4 * width


CASES = {
    "english": Case(128, 1, 3, 80, 51864, torch.float32),
    "narrow": Case(64, 2, 1, 128, 51866, torch.float16),
    "sharded": Case(192, 3, 2, 128, 51866, torch.bfloat16, shard_size="2MB", hidden=(320, 448)),
    "medium": Case(1024, 24, 24, 80, 51865, torch.float16),
    "turbo": Case(1280, 32, 4, 128, 51866, torch.float16),
    "large-v3": Case(1280, 32, 32, 128, 51866, torch.float16, shard_size="2GB"),
}
SMALL_CASES = ["english", "narrow", "sharded"]


def config_of(case: Case, **settings: str) -> WhisperConfig:
    """Returns the case's shape as transformers takes it."""
    encoder_hidden, decoder_hidden = case.hidden or (4 * case.width, 4 * case.width)
    return WhisperConfig(
        vocab_size=case.vocabulary,
        num_mel_bins=case.bands,
        d_model=case.width,
        encoder_layers=case.encoder_layers,
        decoder_layers=case.decoder_layers,
        encoder_attention_heads=case.width // 64,
        decoder_attention_heads=case.width // 64,
        encoder_ffn_dim=encoder_hidden,
        decoder_ffn_dim=decoder_hidden,
        **settings,
    )


def build(case: Case) -> WhisperForConditionalGeneration:
    """Returns an f32 network whose weights are exact in the case's type."""
    network = WhisperForConditionalGeneration(config_of(case))
    for name, weights in network.named_parameters():
        mean, deviation = spread(name, weights)
        weights.copy_(torch.normal(mean, deviation, weights.shape).to(case.dtype))
    network.train(False)
    return network


def spread(name: str, weights: torch.Tensor) -> tuple[float, float]:
    """Returns a mean and a deviation that keep activations near 1, and attention far from uniform.

    The default initialisation has no biases and nearly uniform attention, which hides faults.
    """
    if "embed_positions" in name:
        return 0, 0.5
    if weights.dim() == 1:
        return (1 if name.endswith(".weight") else 0), 0.1
    gain = 2 if "q_proj" in name or "embed_tokens" in name else 1
    return 0, gain / weights[0].numel() ** 0.5


def sound() -> torch.Tensor:
    """Returns 30 s of a rising tone in noise that swells, so that no two frames are alike."""
    time = torch.arange(30 * SAMPLE_RATE, dtype=torch.float64) / SAMPLE_RATE
    tone = torch.sin(2 * torch.pi * (100 + 120 * time) * time)
    return (0.3 * tone + 0.1 * torch.sin(3 * time) * torch.randn_like(time)).float()


def expected(network: WhisperForConditionalGeneration, case: Case) -> dict[str, torch.Tensor]:
    """Returns an input, and what the network makes of it."""
    samples = sound()
    with torch.device("cpu"):
        extractor = WhisperFeatureExtractor(feature_size=case.bands)
        mel = extractor(samples.cpu().numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt").input_features
    tokens = torch.randint(case.vocabulary, (SEQUENCE_LENGTH,))
    tokens[1] = case.vocabulary - 1
    output = network(input_features=mel.to(samples.device), decoder_input_ids=tokens[None])
    return {
        "samples": samples,
        "tokens": tokens.int(),
        "encoder.out": output.encoder_last_hidden_state[0],
        "logits": output.logits[0],
    }


def vocabulary() -> dict[str, int]:
    """Returns a stand-in for vocab.json: GPT-2's spelling of each byte, then numbers."""
    letters = [chr(code) for code in (*range(33, 127), *range(161, 173), *range(174, 324))]
    numbers = [f"\u0120{index}" for index in range(len(letters), TEXT_TOKENS)]
    return {spelling: index for index, spelling in enumerate(letters + numbers)}


def save(case: Case, folder: Path) -> None:
    """Writes a checkpoint, and expected.safetensors beside its weights."""
    torch.manual_seed(0)
    network = build(case)
    results = {name: tensor.contiguous().cpu() for name, tensor in expected(network, case).items()}
    network.type(case.dtype)
    with torch.device("cpu"):
        network.save_pretrained(folder, max_shard_size=case.shard_size)
    save_file(results, folder / "expected.safetensors")
    (folder / "vocab.json").write_text(json.dumps(vocabulary()), encoding="utf-8")


def main() -> None:
    """Saves the cases that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets a subfolder for each case")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=SMALL_CASES)
    arguments = parser.parse_args()

    torch.set_grad_enabled(False)
    torch.backends.cudnn.allow_tf32 = False  # the default would round the convolutions' inputs
    for name in arguments.cases:
        with torch.device("cuda" if torch.cuda.is_available() else "cpu"):
            save(CASES[name], arguments.folder / name)
        print(arguments.folder / name)


if __name__ == "__main__":
    main()
