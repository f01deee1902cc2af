"""Running the program."""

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
class Program:
    arch: str
    path: str

    def call(self, *arguments: str | Path) -> str:
        """What `neonconv run` prints."""
        start = [] if self.arch == HOST else [ARM_RUN, self.arch]
        words = [str(word) for word in [*start, self.path, "run", *arguments]]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        if done.returncode:
            raise Fault(f"it ended with {done.returncode} on {self.arch}: {done.stderr}")
        return done.stdout

    def run(self, model: Path, x: Path, folder: Path, *flags: str) -> Result:
        text = self.call(model, x, "--save", folder, "--profile", *flags)
        types = [step.split()[1] for step in text.partition("\n\n")[0].splitlines()[1:]]
        return Result(np.load(folder / "output_0.npy"), types, text)
