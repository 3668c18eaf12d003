"""Records what onnxruntime and kaldi-native-fbank compute from samples/hello.wav, as testdata/reference/hello-voice.safetensors.

`make voice-reference` installs what it needs and runs it. The folder's README.md says what the file holds.
"""

import argparse
import pickle
import wave
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import Any

import kaldi_native_fbank
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import save_file

Floats = NDArray[np.float32]

SAMPLE = Path(__file__).resolve().parent.parent / "samples" / "hello.wav"
RATE = 16_000
WINDOW = 10 * RATE
SEGMENT = 100

# The tests in audio/ and model/voice/ make the same inputs.
FBANK_STRIDE = 5
OFFSET = 0.25
FIRST_FRAME = 50
PRINT_FRAMES = (12, 31, 200, 201, 333, 948)


def read_sample() -> Floats:
    with wave.open(str(SAMPLE)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").astype(np.float32) / np.float32(32768)


def conversation(samples: Floats) -> Floats:
    """A window that has the sample, and a lower voice made from it that cuts in."""
    window = np.zeros(WINDOW, np.float32)
    window[: len(samples)] = samples
    lower = samples[np.arange(len(samples) * 3 // 2) * 2 // 3][: WINDOW - 2 * RATE]
    window[2 * RATE :][: len(lower)] += lower
    return window


def fbank(samples: Floats) -> Floats:
    options = kaldi_native_fbank.FbankOptions()
    options.frame_opts.dither = 0
    options.mel_opts.num_bins = 80
    computer = kaldi_native_fbank.OnlineFbank(options)
    computer.accept_waveform(RATE, samples)
    computer.input_finished()
    return np.stack([computer.get_frame(frame) for frame in range(computer.num_frames_ready)])


class StateReader(pickle.Unpickler):
    """Reads PyTorch's zip of contiguous tensors, and no other kind of object."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.folder = next(zipfile.Path(archive).iterdir())
        super().__init__((self.folder / "data.pkl").open("rb"))

    @staticmethod
    def tensor(storage: Floats, offset: int, shape: tuple[int, ...], *_: object) -> Floats:
        return storage[offset:][: int(np.prod(shape))].reshape(shape)

    def find_class(self, _module: str, name: str) -> object:
        return {"OrderedDict": OrderedDict, "FloatStorage": "<f4", "LongStorage": "<i8", "_rebuild_tensor_v2": self.tensor}[name]

    def persistent_load(self, key: tuple[str, str, str]) -> Floats:
        return np.frombuffer((self.folder / "data" / key[2]).read_bytes(), key[1])


class CamPlusPlus:
    """The network as an ONNX graph for one number of frames, with nothing folded."""

    def __init__(self, weights: dict[str, Floats], frames: int) -> None:
        self.weights = weights
        self.frames = (frames + 1) // 2
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

        x = self.rectified(self.conv(self.head("fbank"), "xvector.tdnn.linear", strides=[2]), "xvector.tdnn.nonlinear.batchnorm")
        for block, layers, dilation in ((1, 12, 1), (2, 24, 2), (3, 16, 2)):
            for layer in range(1, layers + 1):
                x = self.node("Concat", x, self.dense(x, f"xvector.block{block}.tdnnd{layer}", dilation), axis=1)
            x = self.conv(self.rectified(x, f"xvector.transit{block}.nonlinear.batchnorm"), f"xvector.transit{block}.linear")
        x = self.conv(self.statistics(self.rectified(x, "xvector.out_nonlinear.batchnorm")), "xvector.dense.linear")
        self.output = self.node("LpNormalization", self.norm(x, "xvector.dense.nonlinear.batchnorm"), axis=1)

    def run(self, bands: Floats) -> Floats:
        ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, None)] for name in ("fbank", self.output)]
        graph = helper.make_graph(self.nodes, "campplus", ends[0], ends[1], self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
        session = onnxruntime.InferenceSession(model.SerializeToString())
        voice: Floats = session.run(None, {"fbank": (bands - bands.mean(0)).T[None, None]})[0].ravel()
        return voice

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(value, name))
        return name

    def node(self, kind: str, *inputs: str, **attributes: int | list[int]) -> str:
        name = f"node{len(self.nodes)}"
        node = helper.make_node(kind, inputs, [name])
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self.nodes.append(node)
        return name

    def conv(self, x: str, name: str, strides: list[int] | None = None, dilation: int = 1) -> str:
        taps = self.weights[f"{name}.weight"].shape[2:]
        terms = [self.constant(self.weights[key]) for key in (f"{name}.weight", f"{name}.bias") if key in self.weights]
        pads = 2 * [size // 2 * dilation for size in taps]
        return self.node("Conv", x, *terms, strides=strides or [1] * len(taps), dilations=[dilation] * len(taps), pads=pads)

    def norm(self, x: str, name: str) -> str:
        mean, variance = self.weights[f"{name}.running_mean"], self.weights[f"{name}.running_var"]
        gain = self.weights.get(f"{name}.weight", np.ones_like(mean))
        shift = self.weights.get(f"{name}.bias", np.zeros_like(mean))
        return self.node("BatchNormalization", x, *map(self.constant, (gain, shift, mean, variance)))

    def rectified(self, x: str, name: str) -> str:
        return self.node("Relu", self.norm(x, name))

    def head(self, x: str) -> str:
        x = self.rectified(self.conv(x, "head.conv1"), "head.bn1")
        for name in ("head.layer1.0", "head.layer1.1", "head.layer2.0", "head.layer2.1"):
            strides = [2, 1] if f"{name}.shortcut.0.weight" in self.weights else None
            y = self.rectified(self.conv(x, f"{name}.conv1", strides), f"{name}.bn1")
            if strides:
                x = self.norm(self.conv(x, f"{name}.shortcut.0", strides), f"{name}.shortcut.1")
            x = self.node("Relu", self.node("Add", x, self.norm(self.conv(y, f"{name}.conv2"), f"{name}.bn2")))
        x = self.rectified(self.conv(x, "head.conv2", [2, 1]), "head.bn2")
        return self.node("Reshape", x, self.constant(np.array([1, 320, -1])))

    def dense(self, x: str, name: str, dilation: int) -> str:
        x = self.conv(self.rectified(x, f"{name}.nonlinear1.batchnorm"), f"{name}.linear1")
        x = self.rectified(x, f"{name}.nonlinear2.batchnorm")
        segments = np.arange(self.frames) // SEGMENT
        together = segments[:, None] == segments
        context = self.node("MatMul", x, self.constant((together / together.sum(0) + 1 / self.frames).astype(np.float32)))
        mask = self.conv(self.node("Relu", self.conv(context, f"{name}.cam_layer.linear1")), f"{name}.cam_layer.linear2")
        return self.node("Mul", self.conv(x, f"{name}.cam_layer.linear_local", dilation=dilation), self.node("Sigmoid", mask))

    def statistics(self, x: str) -> str:
        mean = self.node("ReduceMean", x, axes=[2])
        squares = self.node("ReduceSumSquare", self.node("Sub", x, mean), axes=[2])
        deviation = self.node("Sqrt", self.node("Div", squares, self.constant(np.array(self.frames - 1, np.float32))))
        return self.node("Concat", mean, deviation, axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", type=Path, help="campplus_cn_en_common.pt")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    samples = read_sample()
    window = conversation(samples)
    results = {"fbank": fbank(samples)[::FBANK_STRIDE]}
    results["fbank.offset"] = fbank(samples[:RATE] + np.float32(OFFSET))[::FBANK_STRIDE]

    segmentation = onnxruntime.InferenceSession(hf_hub_download("onnx-community/pyannote-segmentation-3.0", "onnx/model.onnx"))
    results["classes"] = np.exp(segmentation.run(None, {"input_values": window[None, None]})[0][0])

    with zipfile.ZipFile(arguments.voices) as archive:
        weights = StateReader(archive).load()
    for frames in PRINT_FRAMES:
        bands = fbank(window)[FIRST_FRAME:][:frames]
        results[f"print.{frames}"] = CamPlusPlus(weights, frames).run(bands)
    save_file({name: np.ascontiguousarray(values) for name, values in results.items()}, arguments.output)


if __name__ == "__main__":
    main()
