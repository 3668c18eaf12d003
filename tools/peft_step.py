"""Takes a training step with transformers and PEFT, to compare ours with: see docs/tune.md."""

import argparse
import time
from pathlib import Path

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from safetensors.torch import load_file, save_file
from transformers import WhisperForConditionalGeneration

from random_checkpoints import Case, config_of, expected

LAYERS = ["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2"]
SIZES = {
    "base": Case(512, 6, 6, 80, 51865, torch.bfloat16),
    "small": Case(768, 12, 12, 80, 51865, torch.bfloat16),
    "turbo": Case(1280, 32, 4, 128, 51866, torch.bfloat16),
}
# As in BenchmarkStep.
WINDOWS, TOKENS, RANK = 8, 128, 32


def compare(model: Path, folder: Path) -> None:
    """Loads the adapter in a folder, and saves its logits, and the gradients of the step beside it."""
    base = WhisperForConditionalGeneration.from_pretrained(model, dtype=torch.float32)
    network = PeftModel.from_pretrained(base, folder, is_trainable=True)
    network.train(False)
    step = load_file(folder / "step.safetensors")
    tokens, given, kept = step["tokens"].long(), step["given"][:, 1:], step["kept"][:, 1:]

    def log_odds() -> torch.Tensor:
        logits = network(input_features=step["mel"].transpose(1, 2), decoder_input_ids=tokens[:, :-1]).logits
        return torch.log_softmax(logits, dim=-1)

    with torch.no_grad(), network.disable_adapter():
        taught = log_odds().exp()
    own = log_odds()
    losses = -own.gather(2, tokens[:, 1:, None])[..., 0]
    total = (given * losses - kept * (taught * own).sum(-1)).sum() / (given + kept).sum()
    results = {"loss": ((given * losses).sum() / given.sum()).detach()[None]}
    learning = {name: weights for name, weights in network.named_parameters() if weights.requires_grad}
    results.update(zip(learning, torch.autograd.grad(total, list(learning.values())), strict=True))
    save_file(results, folder / "gradients.safetensors")

    case = Case(0, 0, 0, base.config.num_mel_bins, base.config.vocab_size, torch.float32)
    with torch.no_grad():  # PEFT has put its layers into the base
        save_file({name: tensor.contiguous() for name, tensor in expected(base, case).items()}, folder / "expected.safetensors")


def milliseconds(case: Case) -> float:
    """Times a step on the card with random weights, in bf16 with fused attention and a fused AdamW."""
    with torch.device("cuda"):
        base = WhisperForConditionalGeneration(config_of(case, attn_implementation="sdpa")).type(case.dtype)
        network = get_peft_model(base, LoraConfig(r=RANK, lora_alpha=RANK, target_modules=LAYERS), autocast_adapter_dtype=False)
        mel = torch.randn(WINDOWS, case.bands, 3000, dtype=case.dtype)
        labels = torch.randint(50000, (WINDOWS, TOKENS))
    network.train(True)
    learning = [weights for weights in network.parameters() if weights.requires_grad]
    optimizer = torch.optim.AdamW(learning, lr=1e-4, fused=True)
    times = []
    for _ in range(12):
        start = time.perf_counter()
        network(input_features=mel, labels=labels, use_cache=False).loss.backward()
        torch.nn.utils.clip_grad_norm_(learning, 1)
        optimizer.step()
        optimizer.zero_grad()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def main() -> None:
    """Runs the command that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    comparing = commands.add_parser("compare", help="for TestMatchesPEFT, which calls it")
    comparing.add_argument("model", type=Path)
    comparing.add_argument("folder", type=Path)
    commands.add_parser("time", help="prints the fastest of 12 steps").add_argument("sizes", nargs="+", choices=SIZES)
    arguments = parser.parse_args()
    if arguments.command == "compare":
        compare(arguments.model, arguments.folder)
        return
    for size in arguments.sizes:
        print(f"{size}: {milliseconds(SIZES[size]):.1f} ms a step", flush=True)


if __name__ == "__main__":
    main()
