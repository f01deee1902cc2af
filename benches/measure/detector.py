"""A whole text detector under the `onnx` example, beside rten and onnxruntime."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from . import qemu
from .machines import Machine
from .markdown import table
from .ours import STATIC, TARGETS
from .qemu import Program
from .system import ROOT, Failure, cargo_build, in_parallel, run

ALGORITHMS = {"Auto": [], "FastMath": ["--fast-math"]}


def model() -> Path:
    return Path(run([ROOT / "ci" / "models"]).strip(), "text_detector.onnx")


def _arguments(path: Path, algorithm: str, repeat: int) -> list[str]:
    sample = path.with_suffix(".input.f32")
    return [str(path), str(sample), "--repeat", str(repeat), *ALGORITHMS[algorithm]]


def least(example: Path, path: Path, algorithm: str) -> float:
    """The seconds of the fastest of a few runs on the host."""
    output = run([example, *_arguments(path, algorithm, 4)])
    if found := re.search(r" in ([\d.]+) ms", output):
        return float(found[1]) / 1000
    raise Failure(f"the example printed no time: {output}")


def _ours(machine: Machine, example: Path, arguments: Sequence[str]) -> Counter[str]:
    """The cost of the second run, by kind of step. The example yields after each."""
    spans, output = Program(machine, example, [*arguments, "--profile"]).spans(skip=True)
    kinds = [line.split()[1] for line in output.partition("\n\n")[0].splitlines()[1:]]
    if len(spans) != 2 * len(kinds) + 1:
        raise Failure(f"{len(spans)} spans do not fit two runs of {len(kinds)} steps")
    costs: Counter[str] = Counter()
    for kind, span in zip(kinds, spans[len(kinds) :]):
        costs[kind] += qemu.total(span.values()).on(machine)
    return costs


def _rten(machine: Machine, timer: Path, path: Path) -> Counter[str]:
    profile, _ = Program(machine, timer, [str(path)]).warm_call()
    return Counter(rten=qemu.total(profile.values()).on(machine))


def simulate(machines: Sequence[Machine], algorithms: Sequence[str]) -> str:
    path = model()
    built = {
        arch: (
            cargo_build("examples", "release", TARGETS[arch], STATIC, example="onnx"),
            cargo_build("timer", "release", TARGETS[arch], STATIC),
        )
        for arch in {machine.arch for machine in machines}
    }

    def cost(job: tuple[Machine, str]) -> Counter[str]:
        machine, contender = job
        example, timer = built[machine.arch]
        if contender == "rten":
            return _rten(machine, timer, path)
        return _ours(machine, example, _arguments(path, contender, 2))

    jobs = [(machine, contender) for machine in machines for contender in [*algorithms, "rten"]]
    costs, rows = dict(in_parallel(cost, jobs)), []
    for (machine, algorithm), steps in costs.items():
        if algorithm != "rten":
            ours, rten = steps.total(), costs[machine, "rten"].total()
            outside = sum(cost for kind, cost in steps.items() if not kind.startswith("Conv"))
            figures = f"{ours / 1e6:.1f}", f"{outside / ours:.1%}", f"{rten / 1e6:.1f}"
            rows.append([machine.name, algorithm, *figures, f"{ours / rten:.2f}"])
    heading = ["Machine", "Algorithm", "Millions", "Outside convolutions", "rten", "Ratio"]
    return table(heading, rows, 2)
