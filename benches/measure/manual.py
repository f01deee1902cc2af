"""The tables of the README and of docs/performance.md."""

import math
from collections.abc import Callable, Sequence

from . import markdown
from .figures import Figures
from .layers import NETWORKS, Layer
from .machines import ARMV7, BOARDS, COUNTED, Machine
from .markdown import table, thousands
from .ours import Measured
from .tuning import Comparison, Costs, weighted

TITLES = {
    "pi3": "Pi 3 (A53)",
    "rk3568": "RK3568 (A55)",
    "pi4": "Pi 4 (A72)",
    "pi5": "Pi 5 (A76)",
    "armv7": "armv7",
}


def _figure(machine: Machine, cost: float | None) -> str:
    """Milliseconds on a board, and else millions of instructions."""
    if cost is None:
        return ""
    return f"{machine.milliseconds(cost) if machine.is_board else cost / 1e6:.1f}"


def _totals(comparison: Comparison, group: str, machine: Machine, element: str) -> Costs | None:
    """A network's costs under FastMath, if it is measured in that type on that machine."""
    parts = comparison.network(group, "FastMath", machine, element)
    return weighted(parts) if parts else None


def _by_element(
    comparison: Comparison,
    corner: str,
    machines: Sequence[Machine],
    elements: Sequence[str],
    cell: Callable[[Machine, Costs], str],
) -> str:
    """A row for each network in each element type, and a column for each machine."""
    rows = []
    for group, title in NETWORKS.items():
        for index, element in enumerate(elements):
            totals = {m: _totals(comparison, group, m, element) for m in machines}
            cells = [cell(machine, costs) if costs else "" for machine, costs in totals.items()]
            if any(cells):
                rows.append(["" if index else title, element, *cells])
    return table([corner, "Type", *(TITLES[m.name] for m in machines)], rows, labels=2)


def _headline(comparison: Comparison) -> str:
    def cell(machine: Machine, costs: Costs) -> str:
        return f"**{_figure(machine, costs.ours)}** ({_figure(machine, costs.xnnpack)})"

    return _by_element(comparison, "Simulated ms", BOARDS, ["f32", "f16", "int8"], cell)


def _ratios(comparison: Comparison) -> str:
    def cell(machine: Machine, costs: Costs) -> str:
        assert costs.ours and costs.xnnpack
        return f"{_figure(machine, costs.ours)} ({costs.ours / costs.xnnpack:.2f})"

    return _by_element(comparison, "Network", [*BOARDS, ARMV7], ["int8", "f16"], cell)


def _networks(comparison: Comparison) -> str:
    rows = []
    for group, title in NETWORKS.items():
        for index, machine in enumerate([*BOARDS, ARMV7]):
            parts = comparison.network(group, "FastMath", machine)
            auto, fast = weighted(comparison.network(group, "Auto", machine)), weighted(parts)
            ratios = [c.ours / c.xnnpack for _, c in parts if c.ours and c.xnnpack]
            costs = auto.ours, fast.ours, fast.xnnpack, fast.ncnn, fast.floor
            rows.append(
                [
                    "" if index else title,
                    TITLES[machine.name],
                    *(_figure(machine, cost) for cost in costs),
                    f"{sum(ratio < 1 for ratio in ratios)} of {len(ratios)}",
                ]
            )
    header = ["Network", "Machine", "`Auto`", "`FastMath`", "XNNPACK", "ncnn", "Floor"]
    return table([*header, "Layers ahead of XNNPACK"], rows, labels=2)


def _samples(comparison: Comparison) -> str:
    machines, rows = [*BOARDS, ARMV7], []
    for title, layer, algorithm in comparison.variants(BOARDS[0]):
        if layer.group == "sample":
            costs = [comparison.costs(layer, algorithm, machine) for machine in machines]
            cells = (
                f"{thousands(c.ours)} ({c.ours / c.xnnpack:.2f})" if c.ours and c.xnnpack else ""
                for c in costs
            )
            rows.append([title.partition("/")[2], *cells])
    return table(["Layer", *(TITLES[machine.name] for machine in machines)], rows)


def _transposed(comparison: Comparison) -> str:
    """Beside XNNPACK, or beside the floor for the layers that its driver does not take."""

    def cell(ours: float | None, other: float | None) -> str:
        return f"{thousands(ours)} ({ours / other:.2f})" if ours and other else ""

    totals = (weighted(comparison.network("transposed", "Auto", board)) for board in BOARDS)
    rows = [["The four `transposed/`", *(cell(c.ours, c.xnnpack) for c in totals)]]
    for title, layer, algorithm in comparison.variants(BOARDS[0]):
        if layer.group == "piper":
            costs = (comparison.costs(layer, algorithm, board) for board in BOARDS)
            rows.append([f"`{title}`", *(cell(c.ours, c.floor) for c in costs)])
    return table(["Layers", *(TITLES[board.name] for board in BOARDS)], rows)


def _steps(measured: Measured) -> tuple[str, str]:
    """The activations in cycles an output, and the other steps in copies of their output."""
    steps = {x.name.partition("/")[2]: x for x in measured.layers if x.group == "steps"}
    steps = {name: layer for name, layer in steps.items() if layer.element == "f32"}
    copies = {math.prod(x.output): x for name, x in steps.items() if name.startswith("copy-")}

    def cycles(layer: Layer, board: Machine) -> int:
        return measured.get(layer, "Auto", board).figure

    def activation(alone: Layer, fused: Layer, board: Machine) -> str:
        added = cycles(fused, board) - cycles(steps["1x1-linear"], board)
        each = cycles(alone, board) / math.prod(alone.output), added / math.prod(fused.output)
        return "{:.2f} ({:.2f})".format(*each)

    activations, others = [], []
    for name, layer in steps.items():
        kind = name.partition("-")[0]
        if fused := steps.get(f"1x1-{kind}"):
            activations.append([kind, *(activation(layer, fused, board) for board in BOARDS)])
        elif kind not in ("1x1", "copy"):
            copy = copies[math.prod(layer.output)]
            others.append([name, *(f"{cycles(layer, b) / cycles(copy, b):.2f}" for b in BOARDS)])
    titles = [TITLES[board.name] for board in BOARDS]
    return table(["Activation", *titles], activations), table(["Step", *titles], others)


def ports(measured: Measured, machines: Sequence[Machine]) -> str:
    originals, header = Figures("originals"), ["Original", "Algorithm"]
    for machine in machines:
        header += [machine.name, "original", "ratio"]
    rows = []
    for layer in (layer for layer in measured.layers if layer.originals):
        rows.append([layer.name.partition("/")[2], layer.algorithm])
        for machine in machines:
            count = measured.get(layer, "Auto", machine).figure
            other = originals.get(layer.name, machine.name)
            beside = [thousands(other), f"{count / other:.2f}"] if other else ["", ""]
            rows[-1] += [thousands(count), *beside]
    return table(header, rows, labels=2)


def publish(measured: Measured) -> None:
    comparison = Comparison(measured)
    markdown.publish("speed", _headline(comparison), markdown.README)
    markdown.publish("networks", _networks(comparison))
    markdown.publish("elements", _ratios(comparison))
    markdown.publish("samples", _samples(comparison))
    markdown.publish("transposed", _transposed(comparison))
    for name, text in zip(["activations", "steps"], _steps(measured)):
        markdown.publish(name, text)
    markdown.publish("ports", ports(measured, COUNTED))
