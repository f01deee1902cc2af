"""usage: convert.py FOLDER MODEL.onnx INPUT.npy [QDQ.onnx]

Writes a model for each engine into FOLDER, with the input and onnxruntime's output. With a QDQ
model it writes the int8 forms too. It runs under the Python of the folder `host` that ../setup makes.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import graphs
import mnn_tools
import ncnn_int8
import numpy as np
import onnx
import onnxruntime as ort
import tflite
from onnxruntime.transformers.float16 import convert_float_to_float16

PACKAGES = Path(onnx.__file__).parents[1]


def to_ncnn(folder: Path, shape: tuple[int, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:  # pnnx writes much else beside its input
        Path(scratch, "m.onnx").symlink_to(folder / "f32.onnx")
        files = f"ncnnparam={folder}/f32.param", f"ncnnbin={folder}/f32.bin"
        size = f"inputshape=[{','.join(map(str, shape))}]"
        command = [f"{PACKAGES}/pnnx/pnnx", "m.onnx", size, "fp16=0", *files]
        subprocess.run(command, cwd=scratch, check=True, capture_output=True)


def main(folder: Path, source: Path, sample: Path, qdq: Path | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    image = np.load(sample)
    model = graphs.tidied(onnx.load(source), image.shape)
    values = graphs.values(model, image)
    image.tofile(folder / "input.f32")
    (folder / "shape").write_text("x".join(map(str, image.shape)))
    values[model.graph.output[0].name].tofile(folder / "expected.f32")
    onnx.save(model, folder / "f32.onnx")
    to_ncnn(folder, image.shape)
    mnn_tools.convert(folder)
    (folder / "f32.tflite").write_bytes(tflite.Converter(model, values, False).run())
    if turned := graphs.mirrored(model):
        (folder / "same.tflite").write_bytes(tflite.Converter(turned, values, False).run())
    if qdq:
        onnx.save(graphs.in_i8(onnx.load(qdq)), folder / "int8.onnx")
        session = ort.InferenceSession(qdq)
        if session.get_outputs()[0].name != model.graph.output[0].name:  # YOLOv8's is rescaled
            session.run(None, {model.graph.input[0].name: image})[0].tofile(folder / "expected.qdq.f32")
        ncnn_int8.quantise(folder, image)
        mnn_tools.quantise(folder, model, image)
        (folder / "int8.tflite").write_bytes(tflite.Converter(model, values, True).run())
    onnx.save(convert_float_to_float16(model, keep_io_types=True), folder / "f16.onnx")


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
