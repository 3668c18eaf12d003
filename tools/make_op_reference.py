"""Records PyTorch's gradients and optimizer steps, and bitsandbytes' NF4, as testdata/reference/ops.safetensors.

`make op-reference` installs what it needs and runs it. gpu/pytorch_test.go repeats each op on the recorded inputs.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from bitsandbytes.functional import dequantize_4bit, quantize_4bit
from safetensors.torch import save_file
from torch import Tensor
from torch.nn import functional

Record = dict[str, Tensor]

ROWS, WIDTH = 4, 96
# Rows of logits are drawn from a short list, and every STRIDE-th column of their gradient is kept.
CLASSES, STRIDE = 51866, 115
TARGETS = (0, -100, CLASSES - 1, 300 * STRIDE)
STEPS, LIMIT, RATE, DECAY = 12, 10.0, 0.02, 0.1


def normal(*shape: int) -> Tensor:
    """Values that f16 holds exactly, so that one record serves both types."""
    return torch.randn(shape).half().float()


def gradients(function: Callable[..., Tensor], gradient: Tensor, *inputs: Tensor) -> tuple[Tensor, ...]:
    leaves = [value.clone().requires_grad_() for value in inputs]
    return tuple(torch.autograd.grad(function(*leaves), leaves, gradient))


def row_ops() -> Record:
    x, gradient, gain, shift = 2 * normal(ROWS, WIDTH), normal(ROWS, WIDTH), normal(WIDTH), normal(WIDTH)
    record = {"x": x, "gradient": gradient, "gain": gain, "shift": shift}
    functions: dict[str, Callable[[Tensor], Tensor]] = {
        "gelu": functional.gelu,
        "relu": functional.relu,
        "silu": functional.silu,
        "softmax": lambda x: functional.softmax(0.5 * x, -1),
    }
    for name, function in functions.items():
        (record[name],) = gradients(function, gradient, x)
    half = WIDTH // 2
    record["swiglu.gradient"] = normal(ROWS, half)
    (record["swiglu"],) = gradients(lambda x: functional.silu(x[:, :half]) * x[:, half:], record["swiglu.gradient"], x)
    record["layer_norm"], record["layer_norm.gain"], record["layer_norm.shift"] = gradients(
        lambda x, gain, shift: functional.layer_norm(x, (WIDTH,), gain, shift, 1e-5), gradient, x, gain, shift
    )
    record["rms_norm"], record["rms_norm.gain"] = gradients(
        lambda x, gain: functional.rms_norm(x, (WIDTH,), gain, 1e-5), gradient, x, gain
    )
    return record


def cross_entropy() -> Record:
    levels, targets = 4 * normal(997), torch.tensor(TARGETS)
    logits = levels[torch.arange(len(TARGETS) * CLASSES) % len(levels)].reshape(-1, CLASSES)
    (gradient,) = gradients(lambda x: functional.cross_entropy(x, targets), torch.tensor(1.0), logits)
    return {
        "cross_entropy.levels": levels,
        "cross_entropy.targets": targets.float(),
        "cross_entropy.losses": functional.cross_entropy(logits, targets, reduction="none"),
        "cross_entropy": gradient[:, ::STRIDE],
    }


def optimizers() -> Record:
    # The early gradients are under the limit, and the late ones are clipped.
    start, slopes = normal(WIDTH), normal(STEPS, WIDTH) * torch.linspace(0.1, 3, STEPS)[:, None]
    record = {"optimizer.start": start, "optimizer.gradients": slopes}
    for name, kind in {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW}.items():
        weights = torch.nn.Parameter(start.clone())
        optimizer, norms, moves = kind([weights], lr=RATE, weight_decay=DECAY), [], []
        for slope in slopes:
            weights.grad, before = slope.clone(), weights.detach().clone()
            norms.append(torch.nn.utils.clip_grad_norm_(weights, LIMIT))
            optimizer.step()
            moves.append(weights.detach() - before)
        record[name], record["optimizer.norms"] = torch.stack(moves), torch.stack(norms)
    return record


def normal_floats() -> Record:
    weights, gradient = normal(32, 64), normal(ROWS, 32)
    rounded = dequantize_4bit(*quantize_4bit(weights, blocksize=64, quant_type="nf4"))
    (backward,) = gradients(lambda x: functional.linear(x, rounded), gradient, torch.zeros(ROWS, 64))
    return {"nf4.weights": weights, "nf4": rounded, "nf4.gradient": gradient, "nf4.backward": backward}


def products() -> Record:
    inputs = {"linear.in": normal(8, 24), "linear.weights": normal(16, 24), "linear.bias": normal(16)}
    gradient = normal(8, 16)
    results = gradients(functional.linear, gradient, *inputs.values())
    return inputs | {"linear.gradient": gradient} | dict(zip((f"{name}.backward" for name in inputs), results, strict=True))


def attention() -> Record:
    inputs = {f"attention.{name}": normal(6, 64) for name in ("queries", "keys", "values")}
    record = inputs | {"attention.gradient": normal(6, 64)}
    for kind, causal in {"full": False, "causal": True}.items():
        function = partial(functional.scaled_dot_product_attention, is_causal=causal)
        results = gradients(function, record["attention.gradient"], *inputs.values())
        record.update(zip((f"{name}.{kind}" for name in inputs), results, strict=True))
    return record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output
    torch.manual_seed(1)
    record = row_ops() | cross_entropy() | optimizers() | normal_floats() | products() | attention()
    save_file({name: values.contiguous() for name, values in record.items()}, output)


if __name__ == "__main__":
    main()
