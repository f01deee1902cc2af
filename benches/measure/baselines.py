"""Measures the peers and the originals."""

import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import figures, model, trace
from .figures import Figure
from .layers import Layer
from .system import BENCHES, Failure, in_parallel
from .trace import Program

# XNNPACK has kernels for each core. The first needs the fewest cycles or instructions.
XNNPACK_CORES = {"aarch64": ("a76", "a72"), "armv7": ("a9", "a57")}


def originals(layer: Layer, arch: str) -> list[str]:
    """The layer's original kernels on an architecture, each with its switches."""
    parts = (original.rpartition(":") for original in layer.originals)
    return [kernel for only, _, kernel in parts if only in ("", arch)]


def peers(layer: Layer, arch: str) -> Iterator[tuple[str, str]]:
    """The peers and variants that take and give NCHW, less those that the budget rows rule out."""
    if layer.group == "ports":
        return
    thorough = layer.group == "budget"
    cores = XNNPACK_CORES[arch]
    for core in cores if thorough and layer.op == "conv" else cores[:1]:
        yield "xnnpack", f"{core},nchw"
    pointwise = layer.op == "conv" and (layer.kernel, layer.stride) == (1, 1)
    stem = (layer.op, layer.channels, layer.kernel, layer.stride, layer.pad) == ("conv", 3, 3, 2, 1)
    if pointwise or stem or layer.op in ("dw", "global"):
        yield "xnnpack", f"{cores[0]},chw"
    yield "ncnn", "nchw"
    yield "ncnn", "planar"
    if thorough or (arch == "aarch64" and (pointwise or layer.op == "global")):
        yield "rten", "nchw"


def unmeasured(layer: Layer, arch: str) -> Failure:
    return Failure(f"{layer.name} has no baseline on {arch}: run benches/cost baselines")


def _original(folder: Path, wanted: Figure) -> Program:
    op, c, h, w, oc, kernel, stride, pad = wanted.layer.split()
    name, *switches = wanted.variant.split()
    if not op.startswith("global"):
        switches += ["--oc", oc, "--ksize", kernel, "--stride", stride, "--pad", pad]
    program = folder / wanted.arch / "original"
    return Program(wanted.arch, [program, name, "1", c, h, w, *switches, "--repeat", "{repeat}"])


def _peer(folder: Path, wanted: Figure, *more: str) -> Program:
    home = folder / wanted.arch
    command = [*wanted.layer.split(), wanted.variant, "{repeat}", *more]
    return Program(wanted.arch, [home / wanted.program, *command], home / "sysroot")


def _build(folder: Path, wanted: Sequence[Figure]) -> None:
    absent = {f.program for f in wanted if not (folder / f.arch / f.program).exists()}
    if absent := absent - {"original"}:
        command = [str(BENCHES / "peers" / "build"), str(folder), *sorted(absent)]
        if subprocess.run(command, check=False).returncode:
            raise Failure(f"could not build {', '.join(sorted(absent))}")


def measure(
    layers: Sequence[Layer],
    arches: Sequence[str],
    peers_folder: Path,
    originals_folder: Path | None,
    *,
    again: bool,
    verify: bool,
) -> None:
    """Measures what the committed baselines lack, or with `again` all, and saves as it goes."""
    known = {(f.arch, f.layer, f.program, f.variant): f for f in figures.read(figures.BASELINES)}
    keys = dict.fromkeys(
        (arch, layer.problem, program, variant)
        for arch in arches
        for layer in layers
        for program, variant in [
            *(("original", kernel) for kernel in originals(layer, arch) if originals_folder),
            *peers(layer, arch),
        ]
    )
    wanted = [Figure(*key, 0) for key in keys if again or key not in known]
    _build(peers_folder, wanted)

    def one(f: Figure) -> tuple[int, ...]:
        if originals_folder and f.program == "original":
            program = _original(originals_folder, f)
        else:
            program = _peer(peers_folder, f)
            if verify:
                _peer(peers_folder, f, "check").run(1)
        if f.arch == "armv7":
            return (trace.instructions(program),)
        cost = model.measure(program, model.USUAL_MODELS[f.arch])
        return cost.instructions, cost.cycles["a72"], cost.cycles["a76"]

    for f, numbers in in_parallel(one, wanted):
        key = f.arch, f.layer, f.program, f.variant
        known[key] = Figure(*key, *numbers)
        figures.write(figures.BASELINES, known.values())
        print(*key, *numbers, sep="\t", flush=True)
