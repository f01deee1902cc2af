"""Quantises an ncnn model, since no wheel carries ncnn2int8.

Like that tool it quantises each convolution and inner product, and lets a convolution write int8
if only convolutions read it. The scales are the largest values on one image.
"""

from pathlib import Path

import numpy as np
from ncnn import ncnn

CONVOLUTIONS = {"Convolution", "ConvolutionDepthWise"}


class Layer:
    def __init__(self, line: str):
        self.line, (self.kind, _, reads, writes, *rest) = line, line.split()
        ends = int(reads), int(reads) + int(writes)
        self.inputs, self.outputs = rest[: ends[0]], rest[ends[0] : ends[1]]
        self.settings = dict(word.split("=") for word in rest[ends[1] :])

    def __getitem__(self, key: int) -> int:
        return int(self.settings.get(str(key), 0))

    def words(self) -> int:
        """The length of its part of the weights, in words of 4 bytes. A tag precedes a kernel."""
        if self.kind in CONVOLUTIONS or self.kind.startswith("Deconvolution"):
            return 1 + self[6] + self[5] * self[0]
        if self.kind == "InnerProduct":
            return 1 + self[2] + self[1] * self[0]
        if self.kind == "MemoryData":
            return int(np.prod([self[key] or 1 for key in (0, 1, 2, 11)]))
        return 0


def quantise(folder: Path, image: np.ndarray) -> None:
    """Reads f32.param and f32.bin, and writes int8.param and int8.bin."""
    net = ncnn.Net()
    net.opt.lightmode = False
    net.load_param(f"{folder}/f32.param")
    net.load_model(f"{folder}/f32.bin")
    extractor = net.create_extractor()
    extractor.input("in0", ncnn.Mat(image[0]).clone())
    lines = (folder / "f32.param").read_text().splitlines()
    layers, weights = list(map(Layer, lines[2:])), np.fromfile(folder / "f32.bin", np.float32)

    def scale(blob: str) -> np.ndarray:
        return np.float32([127 / np.abs(np.array(extractor.extract(blob)[1])).max()])

    def only_convolved(blob: str) -> bool:
        readers = [layer for layer in layers if blob in layer.inputs]
        if readers and readers[0].kind == "Split":
            return all(map(only_convolved, readers[0].outputs))
        return bool(readers) and readers[0].kind in CONVOLUTIONS

    parts = []
    for layer in layers:
        own, weights = np.split(weights, [layer.words()])
        parts.append(own)
        if layer.kind in CONVOLUTIONS or layer.kind == "InnerProduct":
            is_convolution = layer.kind in CONVOLUTIONS
            kernel = own[1 : 1 + layer[6 if is_convolution else 2]].reshape(layer[7] or layer[0], -1)
            parts += [127 / np.abs(kernel).max(axis=1).clip(1e-6), scale(layer.inputs[0])]
            term = 1 if layer.kind == "ConvolutionDepthWise" else 2
            if is_convolution and only_convolved(layer.outputs[0]):
                parts.append(scale(layer.outputs[0]))
                term += 100
            layer.line += f" 8={term}"
    if weights.size:
        raise SystemExit("a layer has weights that ncnn_int8.py does not know")
    np.concatenate(parts).tofile(folder / "int8.bin")
    (folder / "int8.param").write_text("\n".join(lines[:2] + [layer.line for layer in layers]) + "\n")
