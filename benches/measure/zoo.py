"""The whole models of onnx/zoo, beside onnxruntime: in simulated cycles, and loading on the host."""

import json
import statistics
import sys
from collections.abc import Sequence
from pathlib import Path

from . import machines, profile, qemu
from .figures import Figures
from .machines import Machine
from .markdown import table
from .ours import STATIC, TARGETS
from .qemu import Profile, Program
from .system import ROOT, Failure, cargo_build, in_parallel, rows, run

# The peers' figures also have YOLOv8n's file of f32, run in f16.
ALSO_IN_F16 = "yolov8n"

# Prints the seconds that a session of one thread takes to make, in a new process as ours does.
SESSION = """
import sys, time, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = options.inter_op_num_threads = 1
start = time.perf_counter()
session = onnxruntime.InferenceSession(sys.argv[1], options, ["CPUExecutionProvider"])
print(time.perf_counter() - start)
"""


def find(folder: Path | None) -> Path:
    return folder.resolve() if folder else Path(run([ROOT / "ci" / "zoo-models"]).strip())


def _cases(zoo: Path, names: Sequence[str]) -> dict[str, list[str]]:
    """The runner's arguments for each of these models, or for all."""
    heading, *models = rows(zoo / "zoo.tsv")
    cases = {}
    for model in (dict(zip(heading, row)) for row in models):
        name = model["name"]
        cases[name] = [str(zoo / name), "fast-math", *(["f16"] if model["element"] == "f16" else [])]
        if name == ALSO_IN_F16:
            cases[f"{name} --f16"] = [*cases[name], "f16"]
    if unknown := set(names) - set(cases):
        raise Failure(f"{zoo} lacks {', '.join(unknown)}")
    return {case: words for case, words in cases.items() if not names or case.split()[0] in names}


def simulate(zoo: Path, names: Sequence[str], boards: Sequence[Machine], top: int | None) -> Figures:
    """Our committed figures, with these measured again."""
    runner = cargo_build("model-runner", "measure", TARGETS["aarch64"], STATIC)
    cases, figures = _cases(zoo, names), Figures("models")

    def measure(job: tuple[str, Machine]) -> Profile:
        return Program(job[1], runner, cases[job[0]]).warm_call()[0]

    for (case, board), blocks in in_parallel(measure, [(c, b) for c in cases for b in boards]):
        figures.rows[case][board.name] = cycles = qemu.total(blocks.values()).on(board)
        print(f"{case} on {board.name}: {cycles:,} cycles", file=sys.stderr)
        if top:
            print(profile.report(board, blocks, top), file=sys.stderr)
    return figures


def beside_onnxruntime(ours: Figures) -> str:
    [board] = machines.named("pi5", [])
    ratios, cells = [], []
    for name, row in Figures("onnxruntime").rows.items():
        own, peer = ours.rows[name][board.name], row[board.name]
        ratios.append(own / peer)
        cells.append([f"`{name}`", *(f"{board.milliseconds(x):.2f}" for x in (own, peer)), f"{own / peer:.2f}"])
    cells.append(["Geometric mean", "", "", f"**{statistics.geometric_mean(ratios):.2f}**"])
    return table(["Simulated ms on a Pi 5", "neonconv", "onnxruntime", "Ratio"], cells)


def loading(zoo: Path, names: Sequence[str], rounds: int) -> str:
    """The least times of loading and of planning on the host, with the default options."""
    runner, cells = cargo_build("model-runner", "release"), []
    for name in dict.fromkeys(case.split()[0] for case in _cases(zoo, names)):
        ours, sessions = [], []
        for _ in range(rounds):
            ours.append(json.loads(run([runner, zoo / name])))
            sessions.append(float(run([sys.executable, "-c", SESSION, zoo / name / "model.onnx"])))
        load, plan, held = (min(one[key] for one in ours) for key in ("load", "plan", "held"))
        times = (f"{seconds * 1000:.1f}" for seconds in (load, plan, min(sessions)))
        cells.append([f"`{name}`", *times, f"{(load + plan) / min(sessions):.2f}", f"{held / 1e6:.1f}"])
    return table(["Model", "Load, ms", "Plan, ms", "onnxruntime, ms", "Ratio", "MB held"], cells)
