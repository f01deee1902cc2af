"""Running the example."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HOST = "host"
ARM_RUN = Path(__file__).resolve().parents[1] / "arm" / "run"


class Fault(Exception):
    pass


@dataclass
class Result:
    output: np.ndarray
    types: list[str]  # what each step gives
    text: str

    def require(self, element: str) -> None:
        """Only the last step may give another type."""
        if set(self.types[:-1]) != {element}:
            raise Fault(f"not every step is in {element}: {self.text}")


@dataclass
class Example:
    arch: str
    program: str

    def run(self, model: Path, x: Path, folder: Path, *flags: str) -> Result:
        y, start = folder / "y.f32", [] if self.arch == HOST else [ARM_RUN, self.arch]
        words = [*start, self.program, model, x, "--output", y, "--profile", *flags]
        done = subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False)
        if done.returncode:
            raise Fault(f"it ended with {done.returncode} on {self.arch}: {done.stderr}")
        profile, summary = done.stdout.split("\n\n")[:2]
        types = [step.partition(", ")[2][:3].strip() or "f32" for step in profile.splitlines()[1:]]
        shape = [int(size) for size in summary.split()[2].split("x")]
        return Result(np.fromfile(y, "<f4").reshape(shape), types, done.stderr + done.stdout)
