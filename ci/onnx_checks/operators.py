"""Runs the small models of operators.txt in each element type, and compares with onnxruntime."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType
from oracle import expected, output_step, quantize
from program import Fault, Program

F32_TOLERANCE = 2e-5  # of max(1, |value|)
F16_TOLERANCE = 4e-3  # of the largest value

# Arguments of `quantize_static`. A symmetric range keeps each ReLU as a node.
FORMS: dict[str, dict[str, object]] = {
    "u8": {"activation_type": QuantType.QUInt8},
    "u8 per channel": {"activation_type": QuantType.QUInt8, "per_channel": True},
    "i8 per channel": {"per_channel": True},
    "i8 symmetric": {"extra_options": {"ActivationSymmetric": True, "AddQDQPairToWeight": True}},
    "u8 with u8 weights": {
        "activation_type": QuantType.QUInt8,
        "weight_type": QuantType.QUInt8,
        "extra_options": {"WeightSymmetric": True, "QuantizeBias": False},
    },
}
ON_EVERY_ARCH = "u8", "i8 per channel", "f16", "--f16"


def constant(word: str, random: np.random.Generator) -> np.ndarray:
    kind, numbers = word.split(":")
    values = ast.literal_eval(f"[{numbers}]")
    if kind in "wphk":
        noise = random.uniform(0.5 if kind == "p" else -1, 1, values)
        if kind == "k":
            noise *= np.sqrt(6 / np.prod(values[1:]))
        if kind == "k" and values[0] > 8:
            noise[1] *= 1e-9
        return np.asarray(noise, np.float16 if kind == "h" else np.float32)
    array = np.array(values, {"i": np.int64, "u": np.uint8, "b": np.int8}.get(kind, np.float32))
    return array.reshape(()) if kind in "sub" else array


def model(opset: int, shape: list[int], text: str, random: np.random.Generator) -> onnx.ModelProto:
    nodes: list[onnx.NodeProto] = []
    constants: list[onnx.TensorProto] = []

    def operand(word: str) -> str:
        if ":" not in word:
            return "" if word == "_" else word
        constants.append(numpy_helper.from_array(constant(word, random), f"k{len(constants)}"))
        return constants[-1].name

    for output, operator, *words in map(str.split, text.split(";")):
        inputs = [operand(word) for word in words if "=" not in word]
        nodes.append(helper.make_node(operator, inputs, [output]))
        for name, value in (word.split("=") for word in words if "=" in word):
            parsed = value if value[0].isalpha() else ast.literal_eval(value)
            nodes[-1].attribute.append(helper.make_attribute(name, parsed))
    x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)
    y = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "case", [x], [y], constants)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)


@dataclass
class Case:
    mark: str
    line: str
    form: str

    def __str__(self) -> str:
        return f"{self.line}\n  as {self.form}"


def compare(got: np.ndarray, want: np.ndarray, case: Case, built: onnx.ModelProto) -> None:
    if got.shape != want.shape:
        raise Fault(f"the output is {got.shape}, not {want.shape}")
    errors = np.abs(got - want)
    close = errors <= F32_TOLERANCE * np.maximum(1, np.abs(want))
    if "f16" in case.form:
        close = errors <= F16_TOLERANCE * np.abs(want).max()
    elif case.form in FORMS and (step := output_step(built)):
        # onnxruntime's floats and our integers can fall on different sides of a tie, and later
        # layers spread that.
        steps = 3 if case.mark == "net" else int(close.mean() >= 0.85)
        close = errors <= 1.001 * steps * step
    if not close.all():
        raise Fault(f"{(~close).sum()} of {close.size} values are off, by up to {errors.max():.1e}")


def check(case: Case, programs: list[Program], folder: Path) -> None:
    """The first of `programs` is the host's."""
    opset, dims, text = case.line.split(maxsplit=2)
    random, shape = np.random.default_rng(1), [int(dim) for dim in dims.split(",")]
    x, files = random.uniform(-4, 4, shape).astype("<f4"), (folder / "m.onnx", folder / "x.f32")
    built = model(int(opset), shape, text, random)
    onnx.save(built, files[0])
    x.tofile(files[1])
    if case.form in FORMS:
        # Scales for each channel came with opset 13, and the quantiser fails on these groups.
        by_tensor = int(opset) < 13 or "ConvTranspose" in text and "group=" in text
        options = FORMS[case.form] | ({"per_channel": False} if by_tensor else {})
        built = quantize(files[0], [x], **options)
    # A second run shows whether the first spoilt its input or a constant.
    flags = ["--repeat", "2", *["--f16"] * ("f16" in case.form)]
    result = programs[0].run(*files, folder, *flags)
    compare(result.output, expected(built, x), case, built)
    if case.mark in ("int8", "net") and case.form in FORMS:
        result.require(case.form[:2])
    has_layers = bool(re.search("Conv|Gemm|MatMul|Pool", text))
    if "f16" in case.form and ("f16" in result.types) != has_layers:
        raise Fault("f16 is for layers, pools and what lies between them")
    if case.mark in ("int8", "net", "f16") and case.form in ON_EVERY_ARCH:
        for other in programs[1:]:
            output = other.run(*files, folder, *flags).output
            if other.arch == "armv7" and case.mark == "f16" and "f32" in result.types[:-1]:
                # In f32 it has bits of its own.
                compare(output, expected(built, x), case, built)
            elif output.tobytes() != result.output.tobytes():
                raise Fault(f"{other.arch} gives other bits")


def cases() -> Iterator[Case]:
    lines = Path(__file__).with_suffix(".txt").read_text().replace("\n  ", " ").splitlines()
    marked = {"int8": [*FORMS], "net": ["f32", "--f16", *FORMS], "f16": ["f16"], "qdq": ["qdq"]}
    for index, line in enumerate(line for line in lines if line and not line.startswith("#")):
        mark, line = ("", line) if line[0].isdigit() else line.split(maxsplit=1)
        forms = marked.get(mark, ["f32", "--f16", list(FORMS)[index % len(FORMS)]])
        yield from (Case(mark, line, form) for form in forms)
