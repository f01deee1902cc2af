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
RELU6 = "Clamp { min: 0.0, max: 6.0 }"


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
        window = {"kernel_shape": layer.kernel, "strides": layer.stride, "pads": layer.padding}
        if layer.op == "avg" and layer.is_global:
            return self.node("GlobalAveragePool", x)
        if layer.op == "max" and not layer.is_global:
            return self.node("MaxPool", x, **window)
        if layer.op != "conv" or layer.activation not in ("None", "Relu", RELU6):
            raise Failure(f"no ONNX model can be written for {layer.line}")

        channels, depth = layer.output[1], layer.input[1] // layer.groups
        bound = (3 / (depth * layer.kernel[0] * layer.kernel[1])) ** 0.5
        bias = self.uniform(-1, 1, channels)
        if layer.input[2:] == [1, 1]:
            weights = self.uniform(-bound, bound, channels, depth)
            y = self.node("Gemm", self.node("Flatten", x), weights, bias, transB=1)
        else:
            weights = self.uniform(-bound, bound, channels, depth, *layer.kernel)
            y = self.node("Conv", x, weights, bias, group=layer.groups, **window)
        if residual:
            y = self.node("Add", y, residual)
        if layer.activation == RELU6:
            return self.node("Clip", y, self.uniform(0, 0), self.uniform(6, 6))
        return self.node("Relu", y) if layer.activation == "Relu" else y


def write(path: Path, steps: Sequence[Step]) -> None:
    graph, slots = _Graph(), {steps[0].source: "input"}
    for source, target, residual, layer in steps:
        slots[target] = graph.layer(layer, slots[source], slots[residual] if residual else None)
    shape, kind = steps[0].layer.input, onnx.TensorProto.FLOAT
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
        [source] = self._session.get_inputs()
        image = np.random.default_rng(2).uniform(-1, 1, source.shape).astype(np.float32)
        arrays = [image, *self._session.run(None, {source.name: image})]
        self._values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays]
        self._binding = self._session.io_binding()
        self._binding.bind_ortvalue_input(source.name, self._values[0])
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
