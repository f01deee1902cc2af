"""Runs ONNX's own node tests with the program, as its wheel ships them.

usage: nodes.py WHEEL PROGRAM
"""

import re
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

DATA = "onnx/backend/test/data/node/"
TABLE = Path(__file__).resolve().parents[2] / "onnx" / "src" / "import" / "table.rs"
OPERATORS = {"If", *re.findall(r'^ +"(\w+)"', TABLE.read_text(), re.MULTILINE)}
TYPES = {
    onnx.helper.np_dtype_to_tensor_dtype(np.dtype(name))
    for name in ("float32", "float16", "uint8", "int8", "int32", "int64", "bool")
}
# onnxruntime gives our outputs for these, and not the stored ones. The resizes align their corners
# to a size that is not whole, and the products wrap where the specification saturates.
STALE = re.compile(r"test_(resize_downsample_scales_\w+_align_corners|qlinearmatmul_.D_int8_\w+)")


def is_ours(graph: onnx.GraphProto) -> bool:
    """Whether a test has only our operators and types."""
    has_types = all(one.type.tensor_type.elem_type in TYPES for one in [*graph.input, *graph.output])
    return has_types and all(node.op_type in OPERATORS and not node.domain for node in graph.node)


def tensors(folder: Path, kind: str) -> list[np.ndarray]:
    paths = sorted(folder.glob(f"{kind}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [numpy_helper.to_array(onnx.load_tensor(str(path))) for path in paths]


def verdict(program: str, test: Path) -> str:
    """`passed`, `wrong`, or the message of a refusal."""
    folder, words = test / "test_data_set_0", [program, "run", str(test / "model.onnx")]
    for index, values in enumerate(tensors(folder, "input")):
        words.append(str(folder / f"input_{index}.npy"))
        np.save(words[-1], values)
    words += ["--threads", "1", "--save", str(folder)]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode:
        # Any other status is a crash.
        return " ".join(done.stderr.split()) if done.returncode == 1 else "wrong"
    for index, want in enumerate(tensors(folder, "output")):
        got = np.load(folder / f"output_{index}.npy")
        if (got.shape, got.dtype) != (want.shape, want.dtype):
            return "wrong"
        # The tolerances are those of ONNX's own runner.
        if not np.allclose(got, want, rtol=1e-3, atol=1e-7, equal_nan=True):
            return "wrong"
    return "passed"


def main() -> None:
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(sys.argv[1]) as wheel:
        wheel.extractall(scratch, [name for name in wheel.namelist() if name.startswith(DATA)])
        for test in sorted(Path(scratch, DATA).iterdir()):
            if STALE.fullmatch(test.name) or not is_ours(onnx.load(test / "model.onnx").graph):
                continue
            outcome = verdict(sys.argv[2], test)
            counts[outcome if outcome in ("passed", "wrong") else "refused"] += 1
            if outcome != "passed":
                print(f"{test.name}: {outcome.rpartition('supported: ')[2]}")
    print(f"ONNX's node tests: {dict(counts)}")
    if counts["wrong"] or counts["passed"] * 10 < counts.total() * 9 or not counts:
        sys.exit("none may be wrong, and nine in ten must pass")


if __name__ == "__main__":
    main()
