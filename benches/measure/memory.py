"""What the cycle models cannot see: how scratch grows, and what the caches miss."""

import math
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from . import ours, trace
from .layers import Layer
from .markdown import MISS, marked, table
from .system import in_parallel, run

LINE = 64
CACHES = [f"--I1=32768,4,{LINE}", f"--D1=32768,4,{LINE}", f"--LL=524288,8,{LINE}"]


def _tenfold(layer: Layer) -> Layer:
    height, width = (round(side * math.sqrt(10)) for side in (layer.height, layer.width))
    return replace(layer, height=height, width=width)


def scaling(layers: Sequence[Layer], arches: Sequence[str]) -> str:
    """Instructions per output and scratch, at each layer's size and at ten times the pixels."""

    def sized(arch: str, layer: Layer) -> tuple[float, int]:
        count, output = trace.instructions_between_yields(ours.program(arch, layer))
        # A global pooling has as many outputs at any size.
        units = layer.operations if layer.op.startswith("global") else layer.outputs
        return count / units, ours.kernel_and_scratch(output)[1]

    def row(job: tuple[str, Layer]) -> list[str]:
        arch, layer = job
        large = _tenfold(layer)
        (cost, scratch), (large_cost, large_scratch) = sized(arch, layer), sized(arch, large)
        overgrown = large_scratch * layer.width > scratch * large.width
        return [
            layer.name,
            arch,
            f"{cost:.2f}",
            f"{large_cost:.2f}",
            marked(f"{large_cost / cost:.2f}", large_cost > cost * 1.1),
            f"{scratch / 1024:.1f}",
            marked(f"{large_scratch / 1024:.1f}", overgrown),
        ]

    for arch in arches:
        ours.runner(arch)
    jobs = [(arch, layer.as_compared()) for layer in layers for arch in arches]
    header = [
        "Layer",
        "Arch",
        "Instructions per output",
        "at 10x",
        "ratio",
        "Scratch KiB",
        "at 10x",
    ]
    rows = [cells for _, cells in in_parallel(row, jobs)]
    note = f"{MISS.strip()} marks a cost more than 10% higher, or scratch that outgrew the width."
    return f"{table(header, rows, labels=2)}\n\n{note}"


def _cachegrind(layer: Layer, repeat: int) -> tuple[dict[str, int], str]:
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        options = ["--tool=cachegrind", "--cache-sim=yes", f"--cachegrind-out-file={log}", *CACHES]
        output = run(["valgrind", *options, ours.runner("host"), str(repeat), "layer", layer.spec])
        lines = (line.split() for line in log.read_text(errors="replace").splitlines())
        fields = {line[0]: line[1:] for line in lines if line}
    return dict(zip(fields["events:"], map(int, fields["summary:"]))), output


def _footprint(layer: Layer) -> float:
    """The cache lines of the input, the weights and the output."""
    weights = layer.operations // layer.outputs * layer.out_channels if layer.convolves else 0
    return (layer.channels * layer.height * layer.width + weights + layer.outputs) * 4 / LINE


def misses(layers: Sequence[Layer]) -> str:
    """The data misses of one warm call of the host's build."""

    def row(layer: Layer) -> list[str]:
        (once, _), (twice, output) = _cachegrind(layer, 1), _cachegrind(layer, 2)
        l1, l2 = (
            max(sum(twice[event] - once[event] for event in events), 0)
            for events in (("D1mr", "D1mw"), ("DLmr", "DLmw"))
        )
        rates = (f"{n * 1000 / layer.operations:.2f}" for n in (l1, l2, _footprint(layer)))
        return [layer.name, ours.kernel_and_scratch(output)[0], *rates]

    ours.runner("host")
    rows = [cells for _, cells in in_parallel(row, [layer.as_compared() for layer in layers])]
    header = ["Layer", "Kernel", "L1 misses", "L2 misses", "Lines of data"]
    note = (
        "Per thousand multiply-adds or pooling taps, with 32 KiB of L1 and 512 KiB of L2.\n"
        "The last column is one pass over the input, the weights and the output."
    )
    return f"{table(header, rows, labels=2)}\n\n{note}"
