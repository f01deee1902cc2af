"""The table for someone who tunes: each layer on one machine, beside what it is compared with."""

from collections.abc import Iterator
from typing import NamedTuple

from . import ours, qemu
from .figures import Figures
from .layers import Layer
from .machines import Machine
from .markdown import table, thousands
from .ours import Measured


class Costs(NamedTuple):
    """Of a layer. `None` is unknown."""

    ours: float
    stall: float | None  # a share
    committed: float | None
    floor: float
    xnnpack: float | None


class Comparison:
    def __init__(self, measured: Measured) -> None:
        self.measured = measured
        self._committed = ours.committed(measured.layers)
        self._xnnpack = Figures("xnnpack")

    def costs(self, layer: Layer, algorithm: str, machine: Machine) -> Costs:
        result = self.measured.get(layer, algorithm, machine)
        line = self._committed.line(layer, algorithm, machine)
        before, peak = self._committed.results.get((line, machine.name)), machine.peaks
        whole = qemu.total(result.span.profile.values()) if result.span else None
        return Costs(
            result.figure,
            whole.memory_stall / whole.cycles if whole and machine.is_board else None,
            before.figure if before and whole else None,
            layer.multiply_adds / peak[layer.element] / machine.threads,
            self._xnnpack.get(layer.peer_key, machine.name),
        )

    def _layers(self, machine: Machine) -> list[Layer]:
        return [layer for layer in self.measured.layers if machine.takes(layer.element)]

    def variants(self, machine: Machine) -> Iterator[tuple[str, Layer, str]]:
        """The title, layer and algorithm of each call that was measured."""
        for layer in self._layers(machine):
            algorithms = reversed(self.measured.algorithms)
            lines = {self.measured.line(layer, name, machine): name for name in algorithms}
            for line, algorithm in reversed(lines.items()):
                yield layer.name + (" FastMath" if line != layer.line else ""), layer, algorithm

    def table(self, machine: Machine) -> str:
        rows = []
        for title, layer, algorithm in self.variants(machine):
            result = self.measured.get(layer, algorithm, machine)
            scratch = f"{result.scratch / 1024:.0f}" if result.kernel else ""
            cells = _cells(self.costs(layer, algorithm, machine))
            rows.append([title, result.kernel.partition("/")[2], *cells, scratch])
        header = [machine.name, "kernel", "ours", "stall", "change", "floor", "ratio"]
        header += ["XNNPACK", "ratio", "scratch KiB"]
        kept = [i for i in range(len(header)) if any(row[i] for row in rows)] or [0]
        text = table([header[i] for i in kept], [[row[i] for i in kept] for row in rows], labels=2)
        return f"{text}\nThousands of {machine.unit}. Each ratio is ours over the figure before it."


def _cells(costs: Costs) -> list[str]:
    figure = costs.ours
    cells = [
        thousands(figure),
        "" if costs.stall is None else f"{costs.stall:.0%}",
        f"{figure / costs.committed - 1:+.1%}" if costs.committed else "",
    ]
    for other in costs.floor, costs.xnnpack:
        cells += [thousands(other), f"{figure / other:.2f}"] if other else ["", ""]
    return cells
