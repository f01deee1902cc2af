"""The tables of the README and of docs/performance.md."""

from collections.abc import Sequence

from . import markdown
from .figures import Figures
from .layers import NETWORKS
from .machines import ARMV7, BOARDS, COUNTED, Machine
from .markdown import table, thousands
from .ours import Measured
from .tuning import Comparison, weighted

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


def _headline(comparison: Comparison) -> str:
    rows = []
    for group, title in NETWORKS.items():
        sums = {m: weighted(comparison.network(group, "FastMath", m)) for m in BOARDS}
        rows.append([title, "**neonconv**", *(_figure(m, c.ours) for m, c in sums.items())])
        rows.append(["", "XNNPACK", *(_figure(m, c.xnnpack) for m, c in sums.items())])
        rows.append(["", "ncnn", *(_figure(m, c.ncnn) for m, c in sums.items())])
    header = ["Simulated ms", "Library", *(TITLES[m.name] for m in BOARDS)]
    return table(header, [row for row in rows if all(row[2:])], labels=2)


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
    markdown.publish("samples", _samples(comparison))
    markdown.publish("ports", ports(measured, COUNTED))
