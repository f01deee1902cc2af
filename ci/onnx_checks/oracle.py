"""onnxruntime's outputs, and the comparison with them.

usage: oracle.py GOT.f32 WANT.f32    fails unless every value is within 1e-3
"""

import sys

import numpy as np
import onnx
import onnxruntime


def expected(model: onnx.ModelProto, x: np.ndarray) -> np.ndarray:
    """The first output, from each operator as it stands in the file."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return np.asarray(session.run(None, {session.get_inputs()[0].name: x})[0], "<f4")


def main() -> None:
    got, want = (np.fromfile(path, "<f4") for path in sys.argv[1:3])
    if got.size != want.size:
        sys.exit(f"{got.size} values, not {want.size}")
    error = np.abs(got - want).max()
    print(f"Largest difference from onnxruntime: {error:.1e}")
    if not error <= 1e-3:
        sys.exit("that is more than 1e-3")


if __name__ == "__main__":
    main()
