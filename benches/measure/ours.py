"""Builds the runner, and measures the library's layers with it."""

import functools
from collections.abc import Sequence
from pathlib import Path

from . import model, trace
from .figures import Figure
from .layers import Layer
from .system import Exited, Failure, cargo_build, find, in_parallel, run
from .trace import Program

TARGETS = {"aarch64": "aarch64-unknown-linux-gnu", "armv7": "armv7-unknown-linux-gnueabihf"}
MALFORMED, REFUSED = 2, 3  # the runner's statuses for a bad line, and when `build` refuses it


@functools.cache
def runner(arch: str) -> Path:
    """The runner for an Arm architecture or for "host", brought up to date."""
    if arch == "host":
        return cargo_build("runner") / "release" / "runner"
    target = TARGETS[arch]
    find(trace.QEMU[arch][0])
    if not Path(run(["rustc", "--print", "target-libdir", "--target", target]).strip()).exists():
        raise Failure(f"Rust lacks the target {target}: ci/test installs it and its linker")
    folder = cargo_build("runner", "--target", target, flags="-Ctarget-feature=+crt-static")
    return folder / target / "release" / "runner"


def program(arch: str, layer: Layer) -> Program:
    # The name is left out, so that it cannot move the program's memory.
    return Program(arch, [runner(arch), "{repeat}", "layer", layer.spec])


def kernel_and_scratch(output: str) -> tuple[str, int]:
    """Reads what the runner prints."""
    kernel, _, scratch = output.strip().rpartition(" ")
    return kernel, int(scratch)


def _figure(arch: str, layer: Layer, cycles: bool) -> Figure | None:
    try:
        if cycles and arch == "aarch64":
            cost = model.measure(program(arch, layer), model.USUAL_MODELS[arch])
            numbers, output = (
                [cost.instructions, cost.cycles["a72"], cost.cycles["a76"]],
                cost.output,
            )
        else:
            count, output = trace.instructions_between_yields(program(arch, layer))
            numbers = [count]
    except Exited as failure:
        if failure.status == REFUSED:
            return None
        raise
    return Figure(arch, layer.name, "neonconv", kernel_and_scratch(output)[0], *numbers)


def measure(layers: Sequence[Layer], arches: Sequence[str], *, cycles: bool) -> list[Figure]:
    """The figures of the layers that the library takes, as they are compared with the peers."""
    for arch in arches:
        runner(arch)
    jobs = [(arch, layer.as_compared()) for arch in arches for layer in layers]
    # With the longest first, no core is left to finish alone.
    jobs.sort(key=lambda job: -job[1].operations)
    results = in_parallel(lambda job: _figure(*job, cycles), jobs)
    return [figure for _, figure in results if figure]
