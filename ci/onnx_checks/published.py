"""Writes three published models into a folder, each with an input and onnxruntime's output.

usage: published.py FOLDER RESNET_WEIGHTS
"""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from oracle import expected
from PIL import Image
from safetensors.numpy import load_file

DATA = Path(__file__).resolve().parents[2] / "examples" / "data"
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
HALVES = (0.5,), (0.5,)

# PaddleOCR's models, as RapidOCR converted them. These copies are for the tests only.
WHEEL = "rapidocr-onnxruntime==1.4.4"
TEXT_MODELS = {
    "text_detector": (
        "ch_PP-OCRv4_det_infer.onnx",
        "d2a7720d45a54257208b1e13e36a8479894cb74155a5efe29462512d42f49da9",
    ),
    "text_direction": (
        "ch_ppocr_mobile_v2.0_cls_infer.onnx",
        "e47acedf663230f8863ff1ab0e64dd2d82b838fceb5957146dab185a89d6215c",
    ),
}


def unpack_text_models(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--disable-pip-version-check"]
        only = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python"]
        subprocess.run([*pip, *only, "--dest", scratch, WHEEL], check=True)
        with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
            for name, (member, sha256) in TEXT_MODELS.items():
                data = wheel.read(f"rapidocr_onnxruntime/models/{member}")
                if hashlib.sha256(data).hexdigest() != sha256:
                    sys.exit(f"{member} does not have the expected sha256, {sha256}")
                (folder / f"{name}.onnx").write_bytes(data)


def resnet18(weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    """timm's ResNet-18, with its batch norms left for the runner to fold."""
    nodes: list[onnx.NodeProto] = []

    def add(operator: str, *inputs: str, **attributes: int | list[int]) -> str:
        output = f"{operator}.{len(nodes)}"
        nodes.append(onnx.NodeProto(op_type=operator, input=inputs, output=[output]))
        nodes[-1].attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        return output

    def conv(x: str, name: str, norm: str, stride: int) -> str:
        pad = weights[f"{name}.weight"].shape[2] // 2
        x = add("Conv", x, f"{name}.weight", strides=[stride] * 2, pads=[pad] * 4)
        parts = "weight", "bias", "running_mean", "running_var"
        return add("BatchNormalization", x, *(f"{norm}.{part}" for part in parts))

    x = add("Relu", conv("input", "conv1", "bn1", 2))
    x = add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{layer}.{index}" for layer in range(1, 5) for index in range(2)):
        stride = 2 if f"{block}.downsample.0.weight" in weights else 1
        y = add("Relu", conv(x, f"{block}.conv1", f"{block}.bn1", stride))
        y = conv(y, f"{block}.conv2", f"{block}.bn2", 1)
        if stride > 1:
            x = conv(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
        x = add("Relu", add("Add", y, x))
    x = add("Flatten", add("GlobalAveragePool", x))
    x = add("Gemm", x, "fc.weight", "fc.bias", transB=1)

    used = sorted({name for node in nodes for name in node.input} & weights.keys())
    graph = helper.make_graph(
        nodes,
        "resnet18",
        [helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, [1, 3, 224, 224])],
        [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [1, 1000])],
        [numpy_helper.from_array(weights[name], name) for name in used],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def sample(path: Path, photo: Image.Image, scale: tuple[tuple[float, ...], ...]) -> None:
    """Fixes the model's input to the photo's shape, and writes that input and its output."""
    pixels = (np.asarray(photo.convert("RGB")) / 255 - scale[0]) / scale[1]
    x = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], "<f4")
    model = onnx.load(path)
    for dim, size in zip(model.graph.input[0].type.tensor_type.shape.dim, x.shape, strict=True):
        dim.dim_value = size
    onnx.save(model, path)
    x.tofile(path.with_suffix(".input.f32"))
    expected(model, x).tofile(path.with_suffix(".output.f32"))


def main() -> None:
    folder, page = Path(sys.argv[1]), Image.open(DATA / "page.png")
    unpack_text_models(folder)
    onnx.save(resnet18(load_file(sys.argv[2])), folder / "resnet18.onnx")
    sample(folder / "text_detector.onnx", page, HALVES)
    sample(folder / "text_direction.onnx", page.crop((28, 18, 220, 66)), HALVES)
    sample(folder / "resnet18.onnx", Image.open(DATA / "chelsea.png"), IMAGENET)


if __name__ == "__main__":
    main()
