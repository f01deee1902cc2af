"""Runs an Arm program under QEMU, with the plugin that simulates a board or the one that counts."""

import hashlib
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .machines import Machine
from .system import BUILD, SIMULATOR, Failure, run

QEMU = {"aarch64": "qemu-aarch64", "armv7": "qemu-arm"}
SCHED_YIELD = {"aarch64": 124, "armv7": 158}
FLAGS = ["-O3", "-flto", "-shared", "-fPIC", "-fvisibility=hidden"]

_compiling = threading.Lock()


class Block(NamedTuple):
    """A straight run of instructions."""

    file: str
    offset: int
    length: int


@dataclass(frozen=True)
class Cost:
    runs: int = 0
    instructions: int = 0
    cycles: int = 0
    memory_stall: int = 0
    unclassified: int = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(*(a + b for a, b in zip(vars(self).values(), vars(other).values())))

    def on(self, machine: Machine) -> int:
        """The figure that counts on a machine."""
        return self.cycles if machine.is_board else self.instructions


Profile = dict[Block, Cost]


def total(costs: Iterable[Cost]) -> Cost:
    return sum(costs, Cost())


def _plugin(machine: Machine) -> Path:
    """The machine's plugin, compiled if these sources have not been before."""
    folder = SIMULATOR / "plugin"
    counter = [SIMULATOR / "count.c", folder / "spans.c"]
    sources = sorted(folder.glob("*.c")) if machine.is_board else counter
    text = b"".join(map(Path.read_bytes, sources + sorted(folder.glob("*.h"))))
    plugin = BUILD / f"plugin-{hashlib.sha256(text).hexdigest()[:12]}.so"
    with _compiling:
        if not plugin.exists():
            BUILD.mkdir(parents=True, exist_ok=True)
            draft = plugin.with_suffix(f".{os.getpid()}")
            run(["cc", *FLAGS, "-o", draft, *sources])
            draft.replace(plugin)
    return plugin


def _parse(log: str) -> list[Profile]:
    rows = [line.split(maxsplit=6) for line in log.splitlines()]
    maps = []
    for _, span, _, start, _, _, name in (row for row in rows if row[0] == "F" and len(row) == 7):
        first, last = span.split("-")
        maps.append((int(first, 16), int(last, 16), int(start, 16), name))

    def block_at(address: int, length: int) -> Block:
        for low, high, offset, file in maps:
            if low <= address < high:
                return Block(file, address - low + offset, length)
        return Block("", address, length)

    spans: list[Profile] = [defaultdict(Cost)]
    for kind, *fields in rows:
        if kind == "M":
            spans.append(defaultdict(Cost))
        elif kind == "B":
            address, length, runs, cycles, ideal, unclassified = map(int, fields)
            cost = Cost(runs, runs * length, cycles, cycles - ideal, unclassified)
            spans[-1][block_at(address, length)] += cost
    return spans


@dataclass(frozen=True)
class Program:
    machine: Machine
    path: Path
    arguments: Sequence[str] = ()
    sysroot: Path | None = None

    def run(self, *options: str) -> str:
        """Its output. It runs in its own folder, so that its path cannot move its stack."""
        qemu = [QEMU[self.machine.arch], "-cpu", self.machine.cpu, "-seed", "1", *options]
        root = ["-L", str(self.sysroot)] if self.sysroot else []
        command = [*qemu, *root, f"./{self.path.name}", *self.arguments]
        return run(command, env={}, cwd=self.path.parent)

    def spans(self, skip: bool = False) -> tuple[list[Profile], str]:
        """The profiles of a run, which each `sched_yield` splits, and its output."""
        machine = self.machine
        with tempfile.TemporaryDirectory() as folder:
            log, board = Path(folder, "log"), Path(folder, "board")
            board.write_text("".join(f"{key} {value}\n" for key, value in machine.settings.items()))
            plugin = f"{_plugin(machine)},out={log},yield={SCHED_YIELD[machine.arch]},skip={skip:d}"
            output = self.run("-plugin", f"{plugin},board={board}" if machine.is_board else plugin)
            return _parse(log.read_text()), output

    def warm_call(self) -> tuple[Profile, str]:
        """The profile of the second of two calls, and the output."""
        spans, output = self.spans(skip=True)
        if len(spans) != 3:
            raise Failure(f"{self.path} must call sched_yield before, between and after two calls")
        return spans[1], output
