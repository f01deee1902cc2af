"""Measures the library's layers with the runner."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import build, machines
from .figures import Figures
from .layers import Layer
from .machines import Machine
from .qemu import Program, Span
from .system import Failure, find, in_parallel

ALGORITHMS = {"auto": ["Auto"], "fast-math": ["FastMath"], "both": ["Auto", "FastMath"]}

Case = tuple[Layer, Machine]
Job = tuple[str, Machine]  # a problem's line


@dataclass(frozen=True)
class Result:
    """One warm call. Of a committed one, only the figure is known."""

    figure: int
    kernel: str = ""
    scratch: int = 0
    span: Span | None = None


@dataclass(frozen=True)
class Measured:
    layers: Sequence[Layer]
    algorithms: Sequence[str]
    results: dict[tuple[str, str], Result]  # by line and machine

    def line(self, layer: Layer, algorithm: str, machine: Machine) -> str:
        """The line that stands for a layer: FastMath has its own only for its own kernel."""
        fast = algorithm == "FastMath" and layer.algorithm == "Auto"
        own = fast and (layer.fast_line, machine.name) in self.results
        return layer.fast_line if own else layer.line

    def get(self, layer: Layer, algorithm: str, machine: Machine) -> Result:
        key = self.line(layer, algorithm, machine), machine.name
        if key not in self.results:
            raise Failure(f"{layer.name} has no committed figure on {machine.name}")
        return self.results[key]


def committed(layers: Sequence[Layer], algorithms: Sequence[str] = ALGORITHMS["both"]) -> Measured:
    rows = Figures("neonconv").rows
    results = {(line, name): Result(n) for line, row in rows.items() for name, n in row.items()}
    return Measured(layers, algorithms, results)


class Runner:
    """The runner for some machines: this tree's, brought up to date, or `folder/ARCH/runner`."""

    def __init__(self, chosen: Sequence[Machine], folder: Path | None = None) -> None:
        self.machines = chosen
        arches = list(dict.fromkeys(machine.arch for machine in chosen))
        kept = [folder.resolve() / arch / "runner" for arch in arches] if folder else []
        paths = kept or build.programs("runner", arches)
        self.paths = dict(zip(arches, paths))
        for path in self.paths.values():
            find(path)

    def ask(self, *arguments: str) -> str:
        machine = next(m for m in machines.COUNTED if m.arch in self.paths)
        return Program(machine, self.paths[machine.arch], arguments).run()

    def _lines(self, layer: Layer, algorithms: Sequence[str]) -> list[str]:
        if "FastMath" not in algorithms or layer.algorithm != "Auto" or layer.line == layer.fast_line:
            return [layer.line]
        # This asks a CPU without a dot product, where FastMath changes the most layers.
        plain, fast = self.ask("kernel", layer.line, layer.fast_line).splitlines()
        if plain == fast:
            return [layer.line]
        return [layer.line, layer.fast_line] if "Auto" in algorithms else [layer.fast_line]

    def jobs(self, cases: Sequence[Case], algorithms: Sequence[str] = ALGORITHMS["both"]) -> list[Job]:
        """The distinct calls of these cases. With the longest first, no core finishes alone."""
        distinct = list({layer.line: layer for layer, _ in cases}.values())
        found = in_parallel(lambda layer: self._lines(layer, algorithms), distinct)
        lines = {layer.line: some for layer, some in found}
        ordered = sorted(cases, key=lambda case: (not case[1].is_board, -case[0].operations))
        return list(dict.fromkeys((line, m) for layer, m in ordered for line in lines[layer.line]))

    def program(self, job: Job) -> Program:
        line, machine = job
        return Program(machine, self.paths[machine.arch], ["run", line, str(machine.threads)])

    def _call(self, job: Job) -> Result:
        span, output = self.program(job).warm_call()
        kernel, _, scratch = output.strip().rpartition(" ")
        return Result(span.on(job[1]), kernel, int(scratch), span)

    def measure(
        self, layers: Sequence[Layer], algorithms: Sequence[str] = ALGORITHMS["both"]
    ) -> Measured:
        """Profiles each layer on each machine that takes its element type."""
        cases = [(x, machine) for x in layers for machine in self.machines if machine.takes(x.element)]
        calls = in_parallel(self._call, self.jobs(cases, algorithms))
        return Measured(layers, algorithms, {(line, m.name): result for (line, m), result in calls})
