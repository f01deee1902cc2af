"""Measures whole models, and keeps their figures."""

import functools
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from . import build, layers, machines
from .machines import Machine
from .qemu import Program
from .system import (
    BENCHES,
    BUILD,
    PEERS,
    ROOT,
    Failure,
    in_parallel,
    rows,
    run,
    write_rows,
)

FIGURES = BENCHES / "figures" / "models.tsv"
# The one model of the peers' figures that the zoo lacks.
TEXT_DETECTOR = "text_detector"


class Case(NamedTuple):
    model: str  # its folder's name
    type: str
    board: str  # with any changes, as in pi5+dram_mixed=100
    threads: str

    def __str__(self) -> str:
        return "\t".join(self)


class Entry(NamedTuple):
    """A model of the zoo."""

    name: str
    type: str
    gmac: float


def zoo() -> list[Entry]:
    heading, *body = rows(ROOT / "onnx" / "zoo" / "zoo.tsv")
    types = {"u8": "int8", "i8": "int8"}
    found = (dict(zip(heading, row)) for row in body)
    return sorted(Entry(x["name"], types.get(x["element"], x["element"]), float(x["gmac"])) for x in found)


@functools.cache
def _zoo_folder(given: Path | None) -> Path:
    return given.resolve() if given else Path(run([ROOT / "ci" / "zoo-models"]).strip())


def folder(model: str, zoo_folder: Path | None) -> Path:
    """Where a model lies, with its inputs. `model` is a name, or that folder itself."""
    if "/" in model:
        found = Path(model).resolve()
    elif model == TEXT_DETECTOR:
        found = BUILD / "models" / model
        if not (found / "input_0.npy").exists():
            run([_zoo_folder(zoo_folder) / "env/bin/python", "-B", PEERS / "text_detector.py", found])
    else:
        found = _zoo_folder(zoo_folder) / model
    if not (found / "model.onnx").exists():
        raise Failure(f"{found} has no model.onnx")
    return found


def select(
    known: Sequence[Case], patterns: Sequence[str], types: str, boards: str, threads: str
) -> list[Case]:
    """The cases that pass each filter. An empty filter passes all."""
    names = {machines.board(name).name for name in boards.split(",") if name != "boards"}
    chosen = [
        case
        for case in known
        if any(fnmatchcase(case.model, pattern) for pattern in patterns or ["*"])
        and case.type in layers.elements(types)
        and (not names or names & {case.board, case.board.partition("+")[0]})
        and (not threads or case.threads in threads.split(","))
    ]
    if not chosen:
        raise Failure("no case passes these filters: benches/cost models --list shows all")
    return chosen


def program(board: Machine, model: Path, switches: Sequence[str]) -> Program:
    return Program(board, build.model_runner(), [str(model), *switches])


def committed() -> dict[Case, int]:
    return {Case(*row[:4]): int(row[4]) for row in rows(FIGURES)[1:]}


def update(cases: Sequence[Case], zoo_folder: Path | None) -> None:
    """Measures the cases under fast math, and saves each figure as it comes."""
    figures, folders = committed(), {case.model: folder(case.model, zoo_folder) for case in cases}
    build.model_runner()

    def one(case: Case) -> int:
        switches = [f"threads={case.threads}", "fast-math", *(["f16"] if case.type == "f16" else [])]
        model = folders[case.model]
        return program(machines.board(case.board), model, switches).figure(model / "model.onnx")

    for done, (case, cycles) in enumerate(in_parallel(one, cases), 1):
        change = f"{cycles / figures[case] - 1:+.1%}" if case in figures else "new"
        print(f"{done}/{len(cases)}", case, f"{cycles:,}", change, sep="\t", flush=True)
        figures[case] = cycles
        body = [[*key, str(figure)] for key, figure in sorted(figures.items())]
        write_rows(FIGURES, [[*Case._fields, "cycles"], *body])
