"""Runs the real models of ci/models, and compares with onnxruntime's stored outputs."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from oracle import output_step
from program import HOST, Fault, Program
from published import DATA

ALL = HOST, "aarch64", "armv7"


@dataclass(frozen=True)
class Trial:
    model: str
    arches: tuple[str, ...] = ALL
    element: str = "f32"
    bound: float = 1e-3  # in steps of the output, if that is quantised
    flags: str = ""
    photo: str = ""  # in place of the stored input
    prints: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [self.model, self.photo, self.flags]))

    def has_one_answer_on(self, arch: str) -> bool:
        return arch != "armv7" or self.element != "f32"


# The slowest come first, so that no core is idle at the end.
TRIALS = [
    Trial("resnet18_fp16", (HOST, "aarch64"), "f16", 0.1, "--f16"),
    Trial("resnet18_fp16", (HOST,)),
    Trial("resnet18_int8", (HOST, "armv7"), "u8", 3),
    Trial("text_direction"),
    Trial("text_direction_u8", ALL, "u8", 3),
    Trial("text_direction_i8", ALL, "i8", 3),
    Trial("text_direction_logits", ALL, "f16", 0.1, "--f16"),
    Trial("resnet18", (HOST,), "f16", 0.1, "--f16"),
    Trial("resnet18", (HOST,), photo="chelsea.png", prints="Egyptian cat"),
    Trial("text_detector", (HOST,), photo="page.png", flags="--mean 0.5 --deviation 0.5"),
]


def check(trial: Trial, program: Program, models: Path, folder: Path) -> tuple[bytes, str]:
    """The output, and how near it is."""
    model = models / f"{trial.model}.onnx"
    x = DATA / trial.photo if trial.photo else model.with_suffix(".input.f32")
    result = program.run(model, x, folder, "--threads", "2", *trial.flags.split())
    result.require(trial.element)
    got, want = result.output.ravel(), np.fromfile(model.with_suffix(".output.f32"), "<f4")
    if got.size != want.size:
        raise Fault(f"{got.size} values, not {want.size}")
    if result.output.ndim == 2 and got.argmax() != want.argmax():
        raise Fault(f"the best class is {got.argmax()}, not {want.argmax()}")
    if trial.prints not in result.text.partition("Score\n")[2].partition("\n")[0]:
        raise Fault(f"the best class is not called {trial.prints}")
    error = np.abs(got - want).max()
    if trial.element in ("u8", "i8"):
        error = np.round(error / output_step(onnx.load(model)))
    verdict = f"off by {error:.2g}, of {trial.bound} allowed"
    if not error <= trial.bound:
        raise Fault(verdict)
    return got.tobytes(), verdict
