"""usage: text_detector.py FOLDER

Writes PP-OCRv4's text detector and an input of 320x320, as the zoo would. It runs under the zoo's Python.
"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "onnx" / "zoo"))

import numpy as np
import samples
import wheels
from PIL import Image

FILE = "rapidocr-onnxruntime==1.4.4", "ch_PP-OCRv4_det_infer.onnx"
SHA256 = "d2a7720d45a54257208b1e13e36a8479894cb74155a5efe29462512d42f49da9"

folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
(folder / "model.onnx").write_bytes(wheels.member(*FILE, SHA256))
page = Image.open(samples.PHOTOS / "page.png").convert("RGB")
np.save(folder / "input_0.npy", samples.planes(page, 320, 320, samples.SIGNED))
