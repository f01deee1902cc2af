"""The committed figures in `benches/figures`, as tab-separated text."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .system import BENCHES

BASELINES = BENCHES / "figures" / "baselines.tsv"
OURS = BENCHES / "figures" / "neonconv.tsv"
COLUMNS = ("arch", "layer", "program", "variant", "instructions", "a72", "a76")


@dataclass(frozen=True, order=True)
class Figure:
    """One warm call. Cycles are modelled on aarch64 only, and are 0 where they were not."""

    arch: str
    layer: str  # ours by name, a baseline by its problem
    program: str
    variant: str  # of ours, the kernel's name
    instructions: int
    a72: int = 0
    a76: int = 0


def read(path: Path) -> list[Figure]:
    if not path.exists():
        return []
    rows = list(csv.reader(path.read_text().splitlines(), delimiter="\t"))
    return [Figure(a, b, c, d, *map(int, numbers)) for a, b, c, d, *numbers in rows[1:]]


def write(path: Path, figures: Iterable[Figure]) -> None:
    rows = [COLUMNS, *([getattr(f, column) for column in COLUMNS] for f in sorted(figures))]
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    path.write_text(text)
