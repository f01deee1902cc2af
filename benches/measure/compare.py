"""Sets the library's figures beside the originals' and the peers'."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from . import baselines, figures
from .figures import Figure
from .layers import Layer
from .markdown import MISS, marked, table, thousands

PORT_LIMIT = 1.05
PEER_NAMES = {"xnnpack": "XNNPACK"}


class Metric(NamedTuple):
    title: str
    arch: str
    field: str


A76 = Metric("A76", "aarch64", "a76")
A72 = Metric("A72", "aarch64", "a72")
ARMV7 = Metric("armv7", "armv7", "instructions")
AARCH64 = Metric("aarch64", "aarch64", "instructions")

LEGEND = "Thousands of modelled cycles for A76 and A72, and of instructions for armv7."


class Comparison:
    """Figures of ours on some architectures, and the committed baselines."""

    def __init__(self, ours: Sequence[Figure], arches: Sequence[str]) -> None:
        self.metrics = [metric for metric in (A76, A72, ARMV7) if metric.arch in arches]
        self._arches = arches
        self._ours = {(f.arch, f.layer): f for f in ours}
        self._baselines = defaultdict(list)
        for f in figures.read(figures.BASELINES):
            self._baselines[f.arch, f.layer].append(f)

    def ours(self, layer: Layer, metric: Metric) -> int | None:
        figure = self._ours.get((metric.arch, layer.name))
        return getattr(figure, metric.field) if figure else None

    def rivals(self, layer: Layer, arch: str) -> list[Figure]:
        """The baselines that the layer is compared with."""
        kernels = baselines.originals(layer, arch)
        # ncnn takes Winograd here, which changes the order of the sum as only FastMath may.
        winograd = (layer.op, layer.kernel, layer.stride) == ("conv", 3, 1)
        barred = "ncnn" if winograd and "FastMath" not in layer.as_compared().words else None
        return [
            f
            for f in self._baselines[arch, layer.problem]
            if (f.variant in kernels if f.program == "original" else f.program != barred)
        ]

    def original(self, layer: Layer, metric: Metric) -> int | None:
        rivals = (f for f in self.rivals(layer, metric.arch) if f.program == "original")
        return min((getattr(f, metric.field) for f in rivals), default=None)

    def peer(self, layer: Layer, metric: Metric) -> tuple[int, str]:
        """The best peer's figure and name."""
        rivals = (f for f in self.rivals(layer, metric.arch) if f.program != "original")
        best = min(((getattr(f, metric.field), f.program) for f in rivals), default=None)
        if not best:
            raise baselines.unmeasured(layer, metric.arch)
        return best[0], PEER_NAMES.get(best[1], best[1])

    def budget(self, layers: Sequence[Layer]) -> str:
        header = ["Layer"]
        for metric in self.metrics:
            header += [metric.title, *["budget"] * (metric == A76), "original", "peer"]
        rows = []
        for layer in layers:
            row = [describe(layer)]
            for metric in self.metrics:
                budget = [layer.number("budget") * 1000] * (metric == A76)
                original, (peer, name) = self.original(layer, metric), self.peer(layer, metric)
                ours = self.ours(layer, metric)
                bound = min(peer, original or peer)
                missed = ours is not None and (ours >= bound or any(ours > b for b in budget))
                row.append(_cell(ours, missed))
                row += [str(goal // 1000) for goal in budget]
                row.append(thousands(original) if original else "")
                row.append(f"{name} {thousands(peer)}")
            rows.append(row)
        note = f"{MISS.strip()} marks a figure over its budget, or not ahead of both others."
        return f"{table(header, rows)}\n\n{LEGEND}\n{note}"

    def network_layers(self, layers: Sequence[Layer]) -> str:
        header = ["Layer", "Kernel"]
        for metric in self.metrics:
            header += [metric.title, "peer", "ratio"]
        rows = []
        for layer in layers:
            figure = self._ours.get((self._arches[0], layer.name))
            row = [layer.name, figure.variant.partition("/")[2] if figure else ""]
            for metric in self.metrics:
                ours, (peer, name) = self.ours(layer, metric), self.peer(layer, metric)
                ratio = marked(f"{ours / peer:.2f}", ours >= peer) if ours else ""
                row += [_cell(ours, False), f"{name} {thousands(peer)}", ratio]
            rows.append(row)
        return table(header, rows, labels=2)

    def networks(self, layers: Sequence[Layer]) -> str:
        """Sums weighted by repeat count, against the best peer of each layer."""
        header = ["Network"]
        for metric in self.metrics:
            header += [metric.title, "peers", "layers ahead"]
        rows = []
        for group in dict.fromkeys(layer.group for layer in layers):
            members = [layer for layer in layers if layer.group == group]
            row = [group]
            for metric in self.metrics:
                total = peers = ahead = 0
                whole = True
                for layer in members:
                    ours, peer = self.ours(layer, metric), self.peer(layer, metric)[0]
                    whole &= ours is not None
                    total += (ours or 0) * layer.number("times")
                    peers += peer * layer.number("times")
                    ahead += ours is not None and ours < peer
                row += [_cell(total if whole else None, total >= peers), thousands(peers)]
                row.append(marked(f"{ahead} of {len(members)}", ahead < len(members)))
            rows.append(row)
        return f"{table(header, rows)}\n\n{LEGEND}"

    def ports(self, layers: Sequence[Layer]) -> str:
        metrics = [metric for metric in (AARCH64, ARMV7) if metric.arch in self._arches]
        header = ["Original", "Algorithm"]
        for metric in metrics:
            header += [metric.title, "original", "ratio"]
        rows = []
        for layer in layers:
            algorithm = next(word for word in layer.words if word[0].isupper())
            row = [layer.name.partition("/")[2], algorithm]
            for metric in metrics:
                ours, original = self.ours(layer, metric), self.original(layer, metric)
                if original is None:
                    raise baselines.unmeasured(layer, metric.arch)
                ratio = (
                    marked(f"{ours / original:.3f}", ours > original * PORT_LIMIT) if ours else ""
                )
                row += [_cell(ours, False), thousands(original), ratio]
            rows.append(row)
        note = f"Thousands of instructions.{MISS} marks a ratio over {PORT_LIMIT}."
        return f"{table(header, rows, labels=2)}\n\n{note}"


def _cell(count: int | None, missed: bool) -> str:
    return "missing" if count is None else marked(thousands(count), missed)


def describe(layer: Layer) -> str:
    """A layer in a few words, such as "3x3 s2 3→32 @224"."""
    kinds = {"dw": "depthwise", "max": "max", "avg": "average", "global": "global average"}
    words = [kinds.get(layer.op, "")]
    if layer.op != "global":
        words.append(f"{layer.kernel}x{layer.kernel}")
    if layer.stride > 1:
        words.append(f"s{layer.stride}")
    words.append(
        f"{layer.channels}→{layer.out_channels}" if layer.op == "conv" else f"{layer.channels}"
    )
    words.append(f"@{layer.height}")
    if "FastMath" in layer.words:
        words.append("FastMath")
    return " ".join(words).strip()
