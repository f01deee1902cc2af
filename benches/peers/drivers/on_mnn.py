"""MNN's CPU backend through a session, at normal precision for f32 and at low for f16.

The option `winograd` takes the int8 model that was calibrated for that.
"""

from pathlib import Path

import _mnncengine as mnn
import numpy as np

from driver import Driver


def load(models: Path, element: str, threads: int, image: np.ndarray, options: list[str]) -> Driver:
    stem = "f32" if element != "int8" else "winograd" if "winograd" in options else "int8"
    interpreter = mnn.Interpreter(f"{models}/{stem}.mnn")
    precision = "low" if element == "f16" else "normal"
    settings = {"backend": "CPU", "numThread": threads, "precision": precision}
    session = interpreter.createSession(settings)
    first, last = interpreter.getSessionInput(session), interpreter.getSessionOutput(session)

    def tensor(values: np.ndarray) -> mnn.Tensor:
        return mnn.Tensor(values.shape, mnn.Halide_Type_Float, values, mnn.Tensor_DimensionType_Caffe)

    source, sink = tensor(image), tensor(np.zeros(last.getShape(), np.float32))

    def call() -> None:
        first.copyFrom(source)
        interpreter.runSession(session)
        last.copyToHostTensor(sink)

    return call, sink.getNumpyData
