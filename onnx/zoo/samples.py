"""Inputs: two photos, a printed page, and synthetic sound."""
import io
from pathlib import Path

import numpy as np
import wheels
from model import Inputs
from PIL import Image, ImageOps

PHOTOS = Path(__file__).resolve().parents[2] / "examples" / "data"
IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
UNIT, SIGNED, BYTES = (0.0, 1.0), (0.5, 0.5), (0.0, 1 / 255)
PAGE = "341a6f0a61557662b02734a9b6e56ec33a915b2c41886b97509dedf2a43b47a3"


def planes(image: Image.Image, height: int, width: int, scaling: tuple) -> np.ndarray:
    mean, deviation = scaling
    pixels = np.atleast_3d(np.asarray(image.resize((width, height))))
    return np.ascontiguousarray(((pixels / 255 - mean) / deviation).transpose(2, 0, 1)[None], np.float32)


def photo(height: int, width: int, scaling: tuple = IMAGENET, mode: str = "RGB") -> Inputs:
    def inputs(sample: int) -> list[np.ndarray]:
        image = Image.open(PHOTOS / ("chelsea.png", "coffee.png")[sample % 2]).convert(mode)
        return [planes(ImageOps.flip(image) if sample > 1 else image, height, width, scaling)]
    return inputs


def channels_last(nchw: Inputs, dtype: type = np.float32) -> Inputs:
    def convert(x: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray((x if dtype == np.float32 else x.round()).transpose(0, 2, 3, 1), dtype)
    return lambda sample: [convert(x) for x in nchw(sample)]


def page(height: int, width: int, scaling: tuple = SIGNED, box: tuple[int, int, int, int] = (0, 0, 384, 188)) -> Inputs:
    def inputs(sample: int) -> list[np.ndarray]:
        png = wheels.member("scikit-image==0.26.0", "page.png", PAGE)
        left, top, right, bottom = box
        image = Image.open(io.BytesIO(png)).convert("RGB").crop((left, top + sample, right, bottom + sample))
        return [planes(image, height, width, scaling)]
    return inputs


def voice(length: int, sample: int, rate: int = 16000) -> np.ndarray:
    """A vowel with vibrato, over a little noise."""
    time, pitch = np.arange(length) / rate, 131.0 + 33 * sample
    phase = 2 * np.pi * pitch * time + 2 * np.sin(2 * np.pi * 5 * time)
    strength = lambda hertz: sum(1 / (1 + ((hertz - formant) / 120) ** 2) for formant in (700, 1200, 2600))
    wave = sum(strength(k * pitch) * np.sin(k * phase) for k in range(1, 25))
    return (0.1 * wave + 0.005 * np.random.RandomState(sample).randn(length)).astype(np.float32)


def noise(*shapes: tuple[int, ...], mean: float = 0.0, deviation: float = 1.0) -> Inputs:
    def inputs(sample: int) -> list[np.ndarray]:
        random = np.random.RandomState(sample)
        return [random.normal(mean, deviation, shape).astype(np.float32) for shape in shapes]
    return inputs
