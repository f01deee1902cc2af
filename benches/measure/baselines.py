"""Measures single layers in XNNPACK and in the originals."""

from collections.abc import Sequence
from pathlib import Path

from .figures import Figures
from .layers import Layer
from .machines import Machine
from .qemu import Program
from .system import PEERS, in_parallel, run


def _fill(figures: Figures, key: str, machine: Machine, figure: int) -> None:
    """Saves as it goes, so that an interrupted run loses nothing."""
    figures.rows[key][machine.name] = figure
    figures.save()
    print(key, machine.name, figure, sep="\t", flush=True)


def measure_xnnpack(
    keys: Sequence[str], machines: Sequence[Machine], folder: Path, again: bool
) -> None:
    """Checks XNNPACK's output and measures it, where its figure is missing or with `again`."""
    figures = Figures("xnnpack")
    jobs = [
        (key, machine)
        for key in dict.fromkeys(keys or figures.rows)
        for machine in machines
        if machine.name in figures.columns and key.split()[-1] in machine.peaks
        if again or figures.get(key, machine.name) is None
    ]
    if jobs:
        run([PEERS / "setup", folder, "xnnpack"])

    def one(job: tuple[str, Machine]) -> int:
        (*sizes, element), machine = job[0].split(), job[1]
        home, words = folder / machine.arch, [*sizes, machine.core, element]
        Program(machine, home / "xnnpack", [*words, "check"], home / "sysroot").run()
        return Program(machine, home / "xnnpack", words, home / "sysroot").figure()

    for job, figure in in_parallel(one, jobs):
        _fill(figures, *job, figure)


def measure_originals(layers: Sequence[Layer], machines: Sequence[Machine], folder: Path) -> None:
    """Counts the instructions that a second call adds to a run of `folder/ARCH/original`."""
    figures = Figures("originals")

    def one(job: tuple[Layer, Machine]) -> int:
        layer, machine = job
        parts = (original.rpartition(":") for original in layer.originals)
        name, *switches = next(k for only, _, k in parts if only in ("", machine.arch)).split()
        words = [name, *map(str, layer.input), *switches]
        if not layer.is_global:
            words += ["--oc", str(layer.output[1]), "--ksize", str(layer.kernel[0])]
            words += ["--stride", str(layer.stride[0]), "--pad", str(layer.padding[0])]

        def count(repeat: str) -> int:
            path = folder / machine.arch / "original"
            spans, _ = Program(machine, path, [*words, "--repeat", repeat]).spans()
            return sum(span.on(machine) for span in spans)

        return count("2") - count("1")

    jobs = [(x, m) for x in layers if x.originals for m in machines if m.name in figures.columns]
    for (layer, machine), figure in in_parallel(one, jobs):
        _fill(figures, layer.name, machine, figure)
