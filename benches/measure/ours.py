"""Builds the runner, and measures the library's layers with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import machines, qemu
from .figures import Figures
from .layers import Layer
from .machines import Machine
from .qemu import Profile, Program
from .system import Failure, cargo_builds, find, in_parallel, run

TARGETS = {"aarch64": "aarch64-unknown-linux-gnu", "armv7": "armv7-unknown-linux-gnueabihf"}
STATIC = "-Ctarget-feature=+crt-static"
ALGORITHMS = {"auto": ["Auto"], "fast-math": ["FastMath"], "both": ["Auto", "FastMath"]}


@dataclass(frozen=True)
class Result:
    """One warm call. Of a committed one, only the figure is known."""

    figure: int
    kernel: str = ""
    scratch: int = 0
    profile: Profile = field(default_factory=dict)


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
            raise Failure(f"{layer.name} has no figure on {machine.name}: run benches/cost update")
        return self.results[key]


def committed(layers: Sequence[Layer], algorithms: Sequence[str] = ALGORITHMS["both"]) -> Measured:
    rows = Figures("neonconv").rows
    results = {(line, name): Result(n) for line, row in rows.items() for name, n in row.items()}
    return Measured(layers, algorithms, results)


def _build(arches: Sequence[str]) -> list[Path]:
    for arch in arches:
        target = TARGETS[arch]
        find(qemu.QEMU[arch])
        folder = run(["rustc", "--print", "target-libdir", "--target", target]).strip()
        if not Path(folder).exists():
            raise Failure(f"Rust lacks the target {target}: ci/test installs it and its linker")
    return cargo_builds("runner", "measure", [TARGETS[arch] for arch in arches], STATIC)


class Runner:
    """The runner for some machines: this tree's, brought up to date, or `folder/ARCH/runner`."""

    def __init__(self, chosen: Sequence[Machine], folder: Path | None = None) -> None:
        self.machines = chosen
        arches = list(dict.fromkeys(machine.arch for machine in chosen))
        paths = [folder.resolve() / a / "runner" for a in arches] if folder else _build(arches)
        self.paths = dict(zip(arches, paths))
        for path in self.paths.values():
            find(path)

    def ask(self, *arguments: str) -> str:
        machine = next(m for m in machines.COUNTED if m.arch in self.paths)
        return Program(machine, self.paths[machine.arch], arguments).run()

    def _lines(self, layer: Layer, algorithms: Sequence[str]) -> list[str]:
        # The choice between the two orders of summation does not depend on the CPU.
        if "FastMath" not in algorithms or layer.algorithm != "Auto":
            return [layer.line]
        if layer.line == layer.fast_line or (
            self.ask("kernel", layer.line) == self.ask("kernel", layer.fast_line)
        ):
            return [layer.line]
        return [layer.line, layer.fast_line] if "Auto" in algorithms else [layer.fast_line]

    def _call(self, job: tuple[str, Machine]) -> Result:
        line, machine = job
        profile, output = Program(machine, self.paths[machine.arch], ["run", line]).warm_call()
        kernel, _, scratch = output.strip().rpartition(" ")
        return Result(qemu.total(profile.values()).on(machine), kernel, int(scratch), profile)

    def measure(
        self, layers: Sequence[Layer], algorithms: Sequence[str] = ALGORITHMS["both"]
    ) -> Measured:
        """Runs each distinct line once on each machine that takes its element type."""
        # With the longest first, no core is left to finish alone.
        distinct = sorted({x.line: x for x in layers}.values(), key=lambda x: -x.operations)
        found = in_parallel(lambda layer: self._lines(layer, algorithms), distinct)
        lines = {line: layer.element for layer, some in found for line in some}
        jobs = [(line, m) for line in lines for m in self.machines if m.takes(lines[line])]
        results = {(line, m.name): result for (line, m), result in in_parallel(self._call, jobs)}
        return Measured(layers, algorithms, results)
