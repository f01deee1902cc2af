"""Builds the programs that are measured."""

import functools
import os
from collections.abc import Sequence
from pathlib import Path

from .qemu import QEMU
from .system import BUILD, ROOT, Failure, find, run

TARGETS = {"aarch64": "aarch64-unknown-linux-gnu", "armv7": "armv7-unknown-linux-gnueabihf"}
# With both selected the features are the same for either, so they share one build of the library.
PACKAGES = ["--package=runner", "--package=model-runner"]


def programs(name: str, arches: Sequence[str]) -> list[Path]:
    """The static program for each architecture, brought up to date."""
    folder, targets = BUILD / "cargo", [TARGETS[arch] for arch in arches]
    for arch, target in zip(arches, targets):
        find(QEMU[arch])
        if not Path(run(["rustc", "--print", "target-libdir", "--target", target]).strip()).exists():
            raise Failure(f"Rust lacks the target {target}: ci/test installs it and its linker")
    command = ["cargo", "build", "--quiet", *PACKAGES, f"--bin={name}", "--profile=measure"]
    env = {**os.environ, "CARGO_ENCODED_RUSTFLAGS": "-Ctarget-feature=+crt-static"}
    run([*command, "--target-dir", folder, *(f"--target={target}" for target in targets)], env, ROOT)
    return [folder / target / "measure" / name for target in targets]


@functools.cache
def model_runner() -> Path:
    return programs("model-runner", ["aarch64"])[0]
