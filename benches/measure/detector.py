"""A whole text detector under the program `neonconv`, beside rten and onnxruntime."""

import json
from collections.abc import Sequence
from pathlib import Path

from . import qemu
from .machines import Machine
from .markdown import table
from .ours import STATIC, TARGETS
from .qemu import Program
from .system import ROOT, cargo_build, in_parallel, run

ALGORITHMS = {"Auto": [], "FastMath": ["--fast-math"]}


def model() -> Path:
    return Path(run([ROOT / "ci" / "models"]).strip(), "text_detector.onnx")


def _arguments(path: Path, algorithm: str, repeat: int) -> list[str]:
    sample = path.with_suffix(".input.f32")
    options = ["--threads", "1", "--repeat", str(repeat), *ALGORITHMS[algorithm]]
    return ["bench", str(path), str(sample), *options]


def least(program: Path, path: Path, algorithm: str) -> float:
    """The seconds of the fastest of a few runs on the host."""
    return float(json.loads(run([program, *_arguments(path, algorithm, 3), "--json"]))["least_ms"]) / 1000


def _ours(machine: Machine, program: Path, arguments: Sequence[str]) -> float:
    """The cost of the last run. The program yields before and after each."""
    spans, _ = Program(machine, program, arguments).spans(skip=True)
    return qemu.total(spans[-2].values()).on(machine)


def _rten(machine: Machine, timer: Path, path: Path) -> float:
    profile, _ = Program(machine, timer, [str(path)]).warm_call()
    return qemu.total(profile.values()).on(machine)


def simulate(machines: Sequence[Machine], algorithms: Sequence[str]) -> str:
    path = model()
    built = {
        arch: (
            cargo_build("neonconv-cli", "release", TARGETS[arch], STATIC),
            cargo_build("timer", "release", TARGETS[arch], STATIC),
        )
        for arch in {machine.arch for machine in machines}
    }

    def cost(job: tuple[Machine, str]) -> float:
        machine, contender = job
        program, timer = built[machine.arch]
        if contender == "rten":
            return _rten(machine, timer, path)
        return _ours(machine, program, _arguments(path, contender, 1))

    jobs = [(machine, contender) for machine in machines for contender in [*algorithms, "rten"]]
    costs, rows = dict(in_parallel(cost, jobs)), []
    for (machine, algorithm), ours in costs.items():
        if algorithm != "rten":
            rten = costs[machine, "rten"]
            rows.append([machine.name, algorithm, f"{ours / 1e6:.1f}", f"{rten / 1e6:.1f}", f"{ours / rten:.2f}"])
    return table(["Machine", "Algorithm", "Millions", "rten", "Ratio"], rows, 2)
