"""Saves Whisper tiny with openai/whisper, CTranslate2, PEFT and transformers, each with what that tool computes from it.

TestMatchesTransformers in model/ compares with them: see docs/internals/testing.md.
"""

import argparse
import shutil
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import peft
import torch
import whisper
from safetensors.torch import save_file
from transformers import WhisperForConditionalGeneration, WhisperTokenizer

from make_reference import renamed

BASE = "openai/whisper-tiny"
END, TRANSLATE, SIZE = 50257, 50358, 51865
PROMPT = [50258, 50259, 50359, 50363]
TOKENS = [*PROMPT, 2425, 11, 341, 307, 257, 1500, 13]
SAMPLES = whisper.pad_or_trim(torch.from_numpy(whisper.load_audio(str(Path(__file__).parent.parent / "samples/hello.wav"))))
MEL = whisper.log_mel_spectrogram(SAMPLES)[None]


def expect(folder: Path, tokens: list[int], encoded: torch.Tensor, logits: torch.Tensor) -> None:
    """Writes the encoder's output, and the logits after the last of the tokens."""
    results = {"samples": SAMPLES, "tokens": torch.tensor(tokens).int(), "encoder.out": encoded, "logits": logits}
    save_file({name: tensor.contiguous() for name, tensor in results.items()}, folder / "expected.safetensors")


def save_openai(folder: Path) -> None:
    """Saves a .pt file in f16, with its matrices stored transposed."""
    state = {}
    for name, weights in WhisperForConditionalGeneration.from_pretrained(BASE).state_dict().items():
        state[renamed(name)] = weights.half().T.contiguous().T if weights.dim() == 2 else weights.half()
    del state["proj_out.weight"]
    dims = whisper.ModelDimensions(80, 1500, 384, 6, 4, SIZE, 448, 384, 6, 4)
    torch.save({"dims": asdict(dims), "model_state_dict": state}, folder / "model.pt")
    shutil.copy(Path(whisper.__file__).parent / "assets/multilingual.tiktoken", folder)
    network = whisper.load_model(str(folder / "model.pt"), device="cpu")
    encoded = network.encoder(MEL)
    expect(folder, TOKENS, encoded[0], network.decoder(torch.tensor([TOKENS]), encoded)[0])


def save_ctranslate2(quantization: str, folder: Path) -> None:
    """Converts the model, and runs it in f32."""
    ctranslate2.converters.TransformersConverter(BASE).convert(str(folder), quantization=quantization, force=True)
    network = ctranslate2.models.Whisper(str(folder), compute_type="float32")
    encoded = network.encode(ctranslate2.StorageView.from_array(MEL.numpy()))
    plain = {"beam_size": 1, "suppress_blank": False, "suppress_tokens": [], "return_logits_vocab": True}
    result = network.generate(encoded, [PROMPT], max_length=16, **plain)[0]
    logits = np.stack([np.array(step).ravel() for step in result.logits[0]])
    tokens = PROMPT + result.sequences_ids[0][: len(logits) - 1]
    expect(folder, tokens, torch.tensor(np.array(encoded)), torch.tensor(logits))


def save_adapter(settings: dict[str, Any], folder: Path) -> None:
    """Saves an adapter with random weights, and runs it without merging it."""
    network = peft.get_peft_model(WhisperForConditionalGeneration.from_pretrained(BASE), peft.LoraConfig(**settings))
    for weights in network.parameters():
        if weights.requires_grad:
            weights += 0.01 * torch.randn_like(weights)
    network.save_pretrained(folder)
    network = peft.PeftModel.from_pretrained(WhisperForConditionalGeneration.from_pretrained(BASE), folder)
    output = network(input_features=MEL, decoder_input_ids=torch.tensor([TOKENS]))
    expect(folder, TOKENS, output.encoder_last_hidden_state[0], output.logits[0])


def save_added(folder: Path) -> None:
    """Saves a model with a language and a word more. The word takes the place of " the"."""
    network, tokenizer = WhisperForConditionalGeneration.from_pretrained(BASE), WhisperTokenizer.from_pretrained(BASE)
    tokenizer.add_tokens(["<|ga|>"], special_tokens=True)
    tokenizer.add_tokens([" Dún"])
    rows = network.resize_token_embeddings(len(tokenizer), mean_resizing=False).weight
    rows[SIZE], rows[SIZE + 1] = rows[PROMPT[1]], rows[264]
    rows[264] = rows[0]
    network.generation_config.lang_to_id["<|ga|>"], network.generation_config.language = SIZE, "<|ga|>"
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    tokens = [PROMPT[0], SIZE, *TOKENS[2:], SIZE + 1]
    output = network(input_features=MEL, decoder_input_ids=torch.tensor([tokens]))
    order = [*range(END), SIZE + 1, *range(END, TRANSLATE), SIZE, *range(TRANSLATE, SIZE)]
    expect(folder, [order.index(token) for token in tokens], output.encoder_last_hidden_state[0], output.logits[0][:, order])


def save_pickled(folder: Path) -> None:
    """Saves pytorch_model.bin, as transformers did before safetensors."""
    network = WhisperForConditionalGeneration.from_pretrained(BASE)
    network.config.save_pretrained(folder)
    WhisperTokenizer.from_pretrained(BASE).save_pretrained(folder)
    torch.save(network.state_dict(), folder / "pytorch_model.bin")
    output = network(input_features=MEL, decoder_input_ids=torch.tensor([TOKENS]))
    expect(folder, TOKENS, output.encoder_last_hidden_state[0], output.logits[0])


CASES: dict[str, Callable[[Path], None]] = {
    "openai": save_openai,
    "pickled": save_pickled,
    "added": save_added,
    **{f"ctranslate2-{name}": partial(save_ctranslate2, name) for name in ("float32", "float16", "int8")},
    "lora": partial(save_adapter, {"r": 8, "lora_alpha": 32, "target_modules": ["q_proj", "v_proj"], "bias": "all"}),
    "rslora": partial(
        save_adapter,
        {
            "target_modules": ["k_proj", "out_proj", "fc1", "fc2"],
            "use_rslora": True,
            "rank_pattern": {"fc1": 4},
            "alpha_pattern": {"encoder_attn.out_proj": 20},
            "modules_to_save": ["final_layer_norm"],
        },
    ),
    "dora": partial(save_adapter, {"target_modules": ["q_proj", "fc2"], "use_dora": True}),
}


def main() -> None:
    """Saves the cases that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="gets a subfolder for each case")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    arguments = parser.parse_args()

    torch.set_grad_enabled(False)
    for name in arguments.cases:
        torch.manual_seed(0)
        (arguments.folder / name).mkdir(parents=True, exist_ok=True)
        CASES[name](arguments.folder / name)
        print(arguments.folder / name)


if __name__ == "__main__":
    main()
