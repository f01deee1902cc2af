"""Runs an Arm program under QEMU with one of the two plugins."""

import hashlib
import os
import tempfile
import threading
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from .system import BUILD, Command, Exited, Failure, run

# A fixed CPU keeps the C library's choice of routines the same on every host.
QEMU = {
    "aarch64": ["qemu-aarch64", "-cpu", "cortex-a72"],
    "armv7": ["qemu-arm", "-cpu", "cortex-a15"],
}
SCHED_YIELD = {"aarch64": 124, "armv7": 158}

Block = tuple[str, ...]  # instructions, in hex
Loop = tuple[Block, ...]

_compiling = threading.Lock()


@dataclass(frozen=True)
class Program:
    """A command in which `{repeat}` stands for the number of calls."""

    arch: str
    command: Command
    sysroot: Path | None = None

    def run(self, repeat: int, *options: str) -> str:
        words = [str(word).replace("{repeat}", str(repeat)) for word in self.command]
        root = ["-L", str(self.sysroot)] if self.sysroot else []
        return run([*QEMU[self.arch], *root, "-seed", "1", *options, *words], env={})


@dataclass
class Trace:
    """How often each loop ran, where it is, and what the program printed."""

    trips: Counter[Loop]
    places: dict[Loop, tuple[str, int]]  # the file and offset of the loop's longest block
    output: str


def _plugin(name: str) -> Path:
    source = Path(__file__).with_name(f"{name}.c")
    digest = hashlib.sha256(source.read_bytes() + source.with_name("qemu.h").read_bytes())
    plugin = BUILD / f"{name}-{digest.hexdigest()[:12]}.so"
    with _compiling:
        if not plugin.exists():
            BUILD.mkdir(parents=True, exist_ok=True)
            partial = plugin.with_suffix(f".{os.getpid()}")
            run(["cc", "-O2", "-shared", "-fPIC", "-o", partial, source])
            partial.replace(plugin)
    return plugin


def _logged(program: Program, repeat: int, plugin: str) -> tuple[list[list[str]], str]:
    """The fields of each line of a plugin's log, and the program's output."""
    with tempfile.NamedTemporaryFile("r") as log:
        try:
            output = program.run(repeat, "-plugin", f"{_plugin(plugin)},out={log.name}")
        except Exited as failure:
            if "plugin" in failure.errors:
                raise Failure(f"{failure}\nThis needs QEMU 7.2 to 8.2, with plugins.") from None
            raise
        return [line.split() for line in log], output


def loops(program: Program, repeat: int) -> Trace:
    """Splits one run into closed loops."""
    log, output = _logged(program, repeat, "loops")
    blocks: dict[str, tuple[Block, int]] = {}
    trips: Counter[Loop] = Counter()
    addresses: dict[Loop, int] = {}
    maps = []
    for kind, first, *rest in log:
        if kind == "B":
            blocks[first] = tuple(rest[1:]), int(rest[0], 16)
        elif kind == "L":
            loop = tuple(blocks[i][0] for i in rest)
            trips[loop] += int(first)
            addresses[loop] = max((blocks[i] for i in rest), key=lambda b: len(b[0]))[1]
        elif len(rest) > 4:
            low, high = (int(end, 16) for end in first.split("-"))
            maps.append((low, high, " ".join(rest[4:]), int(rest[1], 16)))
    places = {
        loop: (file, address - low + offset)
        for loop, address in addresses.items()
        for low, high, file, offset in maps
        if low <= address < high
    }
    return Trace(trips, places, output)


def instructions(program: Program) -> int:
    """The instructions that a second call adds to a run."""
    once, twice = (int(_logged(program, repeat, "count")[0][-1][1]) for repeat in (1, 2))
    return twice - once


def instructions_between_yields(program: Program) -> tuple[int, str]:
    """The same from one run, for a program that yields after each call; and its output."""
    log, output = _logged(program, 2, "count")
    marks = [int(count) for call, count in log if int(call) == SCHED_YIELD[program.arch]]
    if len(marks) != 2:
        raise Failure(f"{program.command[0]} yielded {len(marks)} times in two calls")
    return marks[1] - marks[0], output
