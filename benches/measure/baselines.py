"""Measures the peers and the originals."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from . import qemu
from .figures import Figures
from .layers import Layer
from .machines import Machine
from .qemu import Program
from .system import BENCHES, Failure, in_parallel

PEERS = {"xnnpack": "XNNPACK", "ncnn": "ncnn"}


def _fill(figures: Figures, key: str, machine: Machine, figure: int) -> None:
    """Saves as it goes, so that an interrupted run loses nothing."""
    figures.rows[key][machine.name] = figure
    figures.save()
    print(key, machine.name, figure, sep="\t", flush=True)


def measure_peer(
    peer: str, keys: Sequence[str], machines: Sequence[Machine], folder: Path, again: bool
) -> None:
    """Checks the peer's output and measures it, where its figure is missing or with `again`."""
    figures = Figures(peer)
    jobs = [
        (key, machine)
        for key in dict.fromkeys(keys)
        for machine in machines
        if machine.name in figures.columns and key.split()[-1] in machine.peaks
        if again or figures.get(key, machine.name) is None
    ]
    build = [str(BENCHES / "peers" / "build"), str(folder), peer]
    if jobs and subprocess.run(build, check=False).returncode:
        raise Failure(f"could not build {peer}")

    def one(job: tuple[str, Machine]) -> int:
        (*sizes, element), machine = job[0].split(), job[1]
        home = folder / machine.arch
        words = [*sizes, machine.core, element, machine.settings.get("l2_kib", "0")]
        Program(machine, home / peer, [*words, "check"], home / "sysroot").run()
        profile, _ = Program(machine, home / peer, words, home / "sysroot").warm_call()
        return qemu.total(profile.values()).on(machine)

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
            return sum(qemu.total(span.values()).instructions for span in spans)

        return count("2") - count("1")

    jobs = [(x, m) for x in layers if x.originals for m in machines if m.name in figures.columns]
    for (layer, machine), figure in in_parallel(one, jobs):
        _fill(figures, layer.name, machine, figure)
