"""Measures whole models in other engines, and keeps their figures."""

import array
import math
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import NamedTuple

from . import machines, mix, models, qemu
from .figures import Figures
from .machines import BOARDS, Machine
from .models import Case
from .qemu import Program, Span
from .system import BENCHES, PEERS, Failure, in_parallel, rows, run, write_rows

FIGURES = BENCHES / "figures" / "peers.tsv"
HEADING = [*Case._fields, "engine", "cycles", "stall", "error", "instructions"]
TITLES = {"xnnpack": "XNNPACK", "ncnn": "ncnn", "mnn": "MNN", "onnxruntime": "onnxruntime"}
# What the converters take. Each of the zoo's also has a file of int8, NAME_int8.
CONVERTED = ["mobilenet_v2", "resnet18", "yolov8n", models.TEXT_DETECTOR]
ENVIRONMENT = [
    "PYTHONHASHSEED=0",
    "PYTHONDONTWRITEBYTECODE=1",
    "OPENBLAS_NUM_THREADS=1",
    "ORT_DISABLE_TELEMETRY=1",
]

Job = tuple[Case, str]  # with the engine, and its options after plus signs


class Peer(NamedTuple):
    cycles: int
    title: str


def _committed() -> dict[Job, list[str]]:
    return {(Case(*row[:4]), row[4]): row[5:] for row in rows(FIGURES)[1:]}


def best() -> dict[Case, Peer]:
    """The fastest engine of each case that has any."""
    found: dict[Case, Peer] = {}
    for (case, engine), cells in _committed().items():
        peer = Peer(int(cells[0]), TITLES[engine.partition("+")[0]])
        found[case] = min(peer, found.get(case, peer))
    return found


def possible(boards: str) -> list[Case]:
    """Every case that the engines can run on these boards."""
    files = [(name, kind) for name in CONVERTED for kind in ("f32", "f16")]
    files += [(f"{name}_int8", "int8") for name in CONVERTED if name != models.TEXT_DETECTOR]
    names = [board.name for board in BOARDS] if boards == "boards" else boards.split(",")
    cases = (Case(*file, board, threads) for file, board, threads in product(files, names, "14"))
    return [case for case in cases if machines.board(case.board).takes(case.type)]


def _set_up(folder: Path) -> None:
    if not (folder / "engines-ready").exists():
        run([PEERS / "setup", folder, "engines"])


def _converted(model: str, folder: Path, zoo: Path | None) -> Path:
    """The folder of the model in each engine's format, made on first use."""
    name = model.removesuffix("_int8")
    made, source = folder / "models" / name, models.folder(name, zoo)
    if not (made / "f16.onnx").exists():  # the last that is written
        files = [source / "model.onnx", source / "input_0.npy"]
        if name != models.TEXT_DETECTOR:
            files.append(models.folder(f"{name}_int8", zoo) / "model.onnx")
        run([folder / "host/bin/python", "-B", PEERS / "converters/convert.py", made, *files])
    return made


def _simulate(board: Machine, folder: Path, threads: str, script: str, *words: str) -> tuple[Span, int]:
    """The call that a driver marks, and its cycles less Python's."""
    root, arguments = folder / "root", ["-S", str(PEERS / "drivers" / script), *words]
    environment = [*ENVIRONMENT, f"PYTHONPATH={root}/wheels", f"OMP_NUM_THREADS={threads}"]
    span, _ = Program(board, root / "usr/bin/python3.11", arguments, root, environment).warm_call()
    python = (cost for block, cost in span.profile.items() if block.file.endswith("python3.11"))
    return span, span.cycles - qemu.total(python).cycles


def _error(output: Path, expected: Path) -> float:
    """The RMS difference from onnxruntime's output on the host, over the RMS of that."""
    got, wanted = (array.array("f", path.read_bytes()) for path in (output, expected))
    return math.dist(got, wanted) / math.hypot(*wanted)


def measure(
    cases: Sequence[Case], engines: Sequence[str], folder: Path, zoo: Path | None, again: bool
) -> None:
    if unknown := [engine for engine in engines if engine.partition("+")[0] not in TITLES]:
        raise Failure(f"no engine {unknown[0]!r}: there are {', '.join(TITLES)}")
    figures = _committed()
    jobs = [job for job in product(cases, engines) if again or job not in figures]
    if jobs:
        _set_up(folder)
    files = {case.model: _converted(case.model, folder, zoo) for case, _ in jobs}

    def one(job: Job) -> list[str]:
        case, (engine, *options), model = job[0], job[1].split("+"), files[job[0].model]
        with tempfile.TemporaryDirectory() as scratch:
            output, shape = Path(scratch, "output.f32"), (model / "shape").read_text()
            words = [engine, str(model), case.type, case.threads, shape, str(output), *options]
            span, cycles = _simulate(machines.board(case.board), folder, case.threads, "run.py", *words)
            error = min(_error(output, path) for path in model.glob("expected*"))
        whole = qemu.total(span.profile.values())
        kinds = f"all={whole.instructions / 1e6:.1f} {mix.instructions(span.profile)}"
        if whole.unclassified > whole.instructions / 100:
            kinds += f" unclassified={whole.unclassified / 1e6:.1f}"
        return [str(cycles), f"{whole.memory_stall / whole.cycles:.0%}", f"{error:.1e}", kinds]

    for job, cells in in_parallel(one, jobs):
        print(*job, *cells, sep="\t", flush=True)
        figures[job] = cells
        write_rows(FIGURES, [HEADING, *([*case, name, *row] for (case, name), row in sorted(figures.items()))])


def measure_exported(patterns: Sequence[str], folder: Path, zoo: Path | None, again: bool) -> None:
    """onnxruntime on the zoo's own files, on one thread of a Pi 5."""
    figures, board = Figures("onnxruntime"), machines.board("pi5")
    names = [x.name for x in models.zoo() if any(fnmatchcase(x.name, p) for p in patterns or ["*"])]
    files = {x: str(models.folder(x, zoo)) for x in names if again or not figures.get(x, board.name)}
    if files:
        _set_up(folder)
    for name, (_, cycles) in in_parallel(lambda x: _simulate(board, folder, "1", "run_zoo.py", files[x]), list(files)):
        print(name, cycles, sep="\t", flush=True)
        figures.rows[name][board.name] = cycles
        figures.save()
