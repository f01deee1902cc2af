"""onnxruntime's outputs, and its quantiser."""

import logging
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper
from onnxruntime import quantization

onnxruntime.set_default_logger_severity(3)
logging.disable(logging.WARNING)


def expected(model: onnx.ModelProto, x: np.ndarray, integers: bool = False) -> np.ndarray:
    """The first output, from each operator as it stands in the file.

    That computes a QDQ model in floats. With `integers` the optimiser gives it int8 kernels.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if integers:
        # Keeps the sums exact on x86 processors without VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
    else:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return np.asarray(session.run(None, {session.get_inputs()[0].name: x})[0], "<f4")


class Samples(quantization.CalibrationDataReader):
    def __init__(self, name: str, samples: list[np.ndarray]) -> None:
        self.feeds = ({name: x} for x in samples)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def quantize(path: Path, samples: list[np.ndarray], **options: object) -> onnx.ModelProto:
    """Replaces the model at `path` with its QDQ form, and returns that."""
    reader = Samples(onnx.load(path).graph.input[0].name, samples)
    quantization.quantize_static(path, path, reader, **options)
    return onnx.load(path)


def output_step(model: onnx.ModelProto) -> float | None:
    """The distance between the output's values, if it is quantised."""
    last = next(node for node in model.graph.node if model.graph.output[0].name in node.output)
    if last.op_type != "DequantizeLinear":
        return None
    scale = next(one for one in model.graph.initializer if one.name == last.input[1])
    return float(numpy_helper.to_array(scale).item())
