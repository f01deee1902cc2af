"""Writes layers and networks as ONNX models with NCHW in and out, and times onnxruntime on them."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from .layers import Layer
from .system import Failure

VERSION = onnxruntime.__version__


class Step(NamedTuple):
    """A layer, and the slots that it reads and writes."""

    source: str
    target: str
    residual: str | None
    layer: Layer


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self._random = np.random.default_rng(1)

    def node(self, op: str, *inputs: str, **attributes: int | list[int]) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def uniform(self, low: float, high: float, *shape: int) -> str:
        name = f"constant{len(self.constants)}"
        values = self._random.uniform(low, high, shape).astype(np.float32)
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def layer(self, layer: Layer, x: str, residual: str | None) -> str:
        known = ("relu", "relu6", f"times={layer.number('times')}")
        if layer.op not in ("conv", "dw", "max", "global") or set(layer.words) - set(known):
            raise Failure(f"no ONNX model can be written for {layer.spec}")
        window = {
            "kernel_shape": [layer.kernel] * 2,
            "strides": [layer.stride] * 2,
            "pads": [layer.pad] * 4,
        }
        if layer.op == "global":
            return self.node("GlobalAveragePool", x)
        if layer.op == "max":
            return self.node("MaxPool", x, **window)

        depth = layer.channels if layer.op == "conv" else 1
        bound = (3 / (depth * layer.kernel**2)) ** 0.5
        bias = self.uniform(-1, 1, layer.out_channels)
        if layer.height == layer.width == 1:
            weights = self.uniform(-bound, bound, layer.out_channels, depth)
            y = self.node("Gemm", self.node("Flatten", x), weights, bias, transB=1)
        else:
            weights = self.uniform(-bound, bound, layer.out_channels, depth, *[layer.kernel] * 2)
            y = self.node("Conv", x, weights, bias, group=layer.channels // depth, **window)
        if residual:
            y = self.node("Add", y, residual)
        if "relu6" in layer.words:
            return self.node("Clip", y, self.uniform(0, 0), self.uniform(6, 6))
        return self.node("Relu", y) if "relu" in layer.words else y


def write(path: Path, steps: Sequence[Step]) -> None:
    graph, slots = _Graph(), {steps[0].source: "input"}
    for source, target, residual, layer in steps:
        slots[target] = graph.layer(layer, slots[source], slots[residual] if residual else None)
    first, kind = steps[0].layer, onnx.TensorProto.FLOAT
    shape = [1, first.channels, first.height, first.width]
    inputs = [helper.make_tensor_value_info("input", kind, shape)]
    outputs = [helper.make_tensor_value_info(slots[steps[-1].target], kind, None)]
    body = helper.make_graph(graph.nodes, path.stem, inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(body, ir_version=8, opset_imports=opsets), path)


class Session:
    """A model in onnxruntime on one thread, with its input and output bound beforehand."""

    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        shape = self._session.get_inputs()[0].shape
        image = np.random.default_rng(2).uniform(-1, 1, shape).astype(np.float32)
        arrays = [image, *self._session.run(None, {"input": image})]
        self._values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays]
        self._binding = self._session.io_binding()
        self._binding.bind_ortvalue_input("input", self._values[0])
        self._binding.bind_ortvalue_output(self._session.get_outputs()[0].name, self._values[1])

    def least(self, window: float) -> float:
        """The least time of a call, in `window` seconds of calls."""
        times: list[float] = []
        start = time.perf_counter()
        while len(times) < 3 or time.perf_counter() - start < window:
            before = time.perf_counter()
            self._session.run_with_iobinding(self._binding)
            times.append(time.perf_counter() - before)
        return min(times)
