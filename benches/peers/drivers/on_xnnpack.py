"""XNNPACK as LiteRT's CPU accelerator, on an input that is already NHWC.

In f16 it does not fuse a PAD, so the option `same` takes a mirrored model that needs none.
"""

import sys
from pathlib import Path
from types import ModuleType

import numpy as np

# LiteRT only lists these types, and their package takes longer to start than a model to simulate.
sys.modules["ml_dtypes"] = ModuleType("ml_dtypes")
vars(sys.modules["ml_dtypes"]).update(bfloat16=np.void, float8_e4m3fn=np.void, float8_e5m2=np.void)

from ai_edge_litert.compiled_model import CompiledModel
from ai_edge_litert.cpu_options import CpuOptions
from ai_edge_litert.options import Options

from driver import Driver

QS8, QU8, FORCE_FP16 = 1, 2, 4  # flags of the delegate


def load(models: Path, element: str, threads: int, image: np.ndarray, options: list[str]) -> Driver:
    flags = QS8 | QU8 | (FORCE_FP16 if element == "f16" else 0)
    cpu = CpuOptions(threads, xnnpack_flags=flags)
    stem = "int8" if element == "int8" else "same" if "same" in options else "f32"
    image = image[..., ::-1, ::-1] if stem == "same" else image
    model = CompiledModel.from_file(f"{models}/{stem}.tflite", options=Options(cpu_options=cpu))
    inputs, outputs = model.create_input_buffers(0), model.create_output_buffers(0)
    inputs[0].write(np.ascontiguousarray(image.transpose(0, 2, 3, 1)))
    count = (models / "expected.f32").stat().st_size // 4
    return lambda: model.run_by_index(0, inputs, outputs), lambda: outputs[0].read(count, np.float32)
