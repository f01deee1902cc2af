"""Runs the small models of operators.txt, and compares each with onnxruntime.

usage: operators.py RUNNER
"""

import ast
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from oracle import expected

TOLERANCE = 2e-5  # of max(1, |value|)


def constant(word: str, random: np.random.Generator) -> np.ndarray:
    kind, numbers = word.split(":")
    values = ast.literal_eval(f"[{numbers}]")
    if kind in "wp":
        return np.asarray(random.uniform(-1 if kind == "w" else 0.5, 1, values), np.float32)
    array = np.array(values, np.int64 if kind == "i" else np.float32)
    return array.reshape(()) if kind == "s" else array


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


def fault(runner: str, case: str, folder: Path) -> str | None:
    opset, dims, text = case.split(maxsplit=2)
    random, shape = np.random.default_rng(1), [int(dim) for dim in dims.split(",")]
    x = random.uniform(-4, 4, shape).astype("<f4")
    built = model(int(opset), shape, text, random)
    paths = [folder / name for name in ("model.onnx", "x.f32", "y.f32")]
    onnx.save(built, paths[0])
    x.tofile(paths[1])
    want = expected(built, x)
    # A second run shows whether the first spoilt its input or a constant.
    command = [runner, *map(str, paths[:2]), "--output", str(paths[2]), "--repeat", "2"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode or f" to {'x'.join(map(str, want.shape))} in " not in done.stdout:
        return f"the output should be {want.shape}: {done.stderr}{done.stdout}"
    got = np.fromfile(paths[2], "<f4").reshape(want.shape)
    error = (np.abs(got - want) / np.maximum(1, np.abs(want))).max()
    return None if error <= TOLERANCE else f"a value is {error:.1e} off"


def main() -> None:
    lines = Path(__file__).with_suffix(".txt").read_text().splitlines()
    cases = [line for line in lines if line and not line.startswith("#")]
    with tempfile.TemporaryDirectory() as folder:
        faults = {case: fault(sys.argv[1], case, Path(folder)) for case in cases}
    if wrong := [f"{case}\n  {why}" for case, why in faults.items() if why]:
        sys.exit("\n".join([*wrong, f"{len(wrong)} of {len(cases)} models differ"]))
    print(f"{len(cases)} small models agree with onnxruntime.")


if __name__ == "__main__":
    main()
