"""onnxruntime's CPU provider, with every optimisation and bound buffers."""

from pathlib import Path

import numpy as np
import onnxruntime as ort

from driver import Driver


def load(models: Path, element: str, threads: int, image: np.ndarray, options: list[str]) -> Driver:
    settings = ort.SessionOptions()
    settings.intra_op_num_threads, settings.inter_op_num_threads = threads, 1
    path = models / f"{element}.onnx"
    session = ort.InferenceSession(path, settings, ["CPUExecutionProvider"])
    binding = session.io_binding()
    binding.bind_cpu_input(session.get_inputs()[0].name, image)
    binding.bind_output(session.get_outputs()[0].name)
    return lambda: session.run_with_iobinding(binding), lambda: binding.copy_outputs_to_cpu()[0]
