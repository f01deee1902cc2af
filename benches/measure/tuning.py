"""The table for someone who tunes: each layer on one machine, beside what it is compared with."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import ours, qemu
from .baselines import PEERS
from .figures import Figures
from .layers import NETWORKS, Layer
from .machines import Machine
from .markdown import table, thousands
from .ours import Measured


class Costs(NamedTuple):
    """Of a layer, or of several. `None` is unknown."""

    ours: float | None
    stall: float | None
    committed: float | None
    floor: float | None
    xnnpack: float | None
    ncnn: float | None


def weighted(parts: Sequence[tuple[Layer, Costs]]) -> Costs:
    """The sums over a network's layers."""

    def column(index: int) -> float | None:
        known = [x.times * cost for x, costs in parts if (cost := costs[index]) is not None]
        return sum(known) if len(known) == len(parts) else None

    return Costs(*map(column, range(len(Costs._fields))))


class Comparison:
    def __init__(self, measured: Measured) -> None:
        self.measured = measured
        self._committed = ours.committed(measured.layers)
        self._peers = [Figures(peer) for peer in PEERS]

    def costs(self, layer: Layer, algorithm: str, machine: Machine) -> Costs:
        result = self.measured.get(layer, algorithm, machine)
        line = self._committed.line(layer, algorithm, machine)
        before, peak = self._committed.results.get((line, machine.name)), machine.peaks
        simulated = machine.is_board and result.profile
        return Costs(
            result.figure,
            qemu.total(result.profile.values()).memory_stall if simulated else None,
            before.figure if before and result.profile else None,
            layer.multiply_adds / peak[layer.element] if layer.element in peak else None,
            *(peer.get(layer.peer_key, machine.name) for peer in self._peers),
        )

    def _layers(self, machine: Machine) -> list[Layer]:
        return [layer for layer in self.measured.layers if machine.takes(layer.element)]

    def network(
        self, group: str, algorithm: str, machine: Machine, element: str = "f32"
    ) -> list[tuple[Layer, Costs]]:
        members = (x for x in self._layers(machine) if (x.group, x.element) == (group, element))
        return [(layer, self.costs(layer, algorithm, machine)) for layer in members]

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
        networks = ((x.group, x.element) for x in self.measured.layers if x.group in NETWORKS)
        for group, element in dict.fromkeys(networks):
            for algorithm in self.measured.algorithms:
                if len(parts := self.network(group, algorithm, machine, element)) > 1:
                    title = f"{group} {element}, {len(parts)} layers"
                    rows.append([title, algorithm, *_cells(weighted(parts)), ""])
        header = [machine.name, "kernel", "ours", "stall", "change", "floor", "ratio"]
        header += [*(word for peer in PEERS.values() for word in (peer, "ratio")), "scratch KiB"]
        kept = [i for i in range(len(header)) if any(row[i] for row in rows)] or [0]
        text = table([header[i] for i in kept], [[row[i] for i in kept] for row in rows], labels=2)
        return f"{text}\nThousands of {machine.unit}. Each ratio is ours over the figure before it."


def _cells(costs: Costs) -> list[str]:
    figure = costs.ours or 0
    cells = [
        thousands(figure),
        "" if costs.stall is None else f"{costs.stall / figure:.0%}",
        f"{figure / costs.committed - 1:+.1%}" if costs.committed else "",
    ]
    for other in costs.floor, costs.xnnpack, costs.ncnn:
        cells += [thousands(other), f"{figure / other:.2f}"] if other else ["", ""]
    return cells
