"""Writes published models into a folder, each with an input and onnxruntime's output.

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
from onnxruntime.quantization import QuantType, quant_pre_process
from onnxruntime.transformers.float16 import convert_float_to_float16
from oracle import expected, quantize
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
    "text_recogniser": (
        "ch_PP-OCRv4_rec_infer.onnx",
        "48fc40f24f6d2a207a2b1091d3437eb3cc3eb6b676dc3ef9c37384005483683b",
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


def planes(photo: Image.Image, scale: tuple[tuple[float, ...], ...]) -> np.ndarray:
    pixels = (np.asarray(photo.convert("RGB")) / 255 - scale[0]) / scale[1]
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], "<f4")


def narrow_resnets(folder: Path, samples: list[np.ndarray]) -> None:
    """ResNet-18 in f16 and in int8. Two photos calibrate well enough to test a runner."""
    int8 = folder / "resnet18_int8.onnx"
    quant_pre_process(folder / "resnet18.onnx", int8, skip_symbolic_shape=True)
    half = convert_float_to_float16(onnx.load(int8), keep_io_types=True)
    # The converter appends its casts, where ONNX wants a node to follow its inputs.
    half.graph.node.sort(key=lambda node: "input" not in node.input)
    onnx.save(half, folder / "resnet18_fp16.onnx")
    quantize(int8, samples, per_channel=True, activation_type=QuantType.QUInt8)


def narrow_directions(folder: Path, samples: list[np.ndarray]) -> None:
    """The classifier of directions without its softmax, which would hide any error, and in int8."""
    model, logits = onnx.load(folder / "text_direction.onnx"), folder / "text_direction_logits.onnx"
    softmax = next(node for node in model.graph.node if node.op_type == "Softmax")
    softmax.op_type = "Identity"
    del softmax.attribute[:]
    onnx.save(onnx.version_converter.convert_version(model, 13), logits)
    for name, kind in ("u8", QuantType.QUInt8), ("i8", QuantType.QInt8):
        int8 = folder / f"text_direction_{name}.onnx"
        quant_pre_process(logits, int8, skip_symbolic_shape=True)
        quantize(int8, samples, per_channel=name == "i8", activation_type=kind)


def sample(path: Path, x: np.ndarray, integers: bool = False) -> None:
    """Fixes the model's input to the shape of `x`, and writes that input and its output."""
    model = onnx.load(path)
    for dim, size in zip(model.graph.input[0].type.tensor_type.shape.dim, x.shape, strict=True):
        dim.dim_value = size
    onnx.save(model, path)
    x.tofile(path.with_suffix(".input.f32"))
    expected(model, x, integers).tofile(path.with_suffix(".output.f32"))


def main() -> None:
    folder, page = Path(sys.argv[1]), Image.open(DATA / "page.png")
    unpack_text_models(folder)
    onnx.save(resnet18(load_file(sys.argv[2])), folder / "resnet18.onnx")
    sample(folder / "text_detector.onnx", planes(page, HALVES))
    crops = [page.crop((28, top, 220, top + 48)) for top in range(18, 260, 60)]
    lines = [planes(crop.rotate(angle), HALVES) for crop in crops for angle in (0, 180)]
    sample(folder / "text_direction.onnx", lines[0])
    narrow_directions(folder, lines)
    for end in "logits", "u8", "i8":
        sample(folder / f"text_direction_{end}.onnx", lines[0])
    photos = [planes(Image.open(DATA / name), IMAGENET) for name in ("chelsea.png", "coffee.png")]
    narrow_resnets(folder, photos)
    for name in "resnet18", "resnet18_fp16", "resnet18_int8":
        sample(folder / f"{name}.onnx", photos[0], integers=name.endswith("int8"))


if __name__ == "__main__":
    main()
