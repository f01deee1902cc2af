"""Runs an Arm program under QEMU, with the plugin that simulates a board or the one that counts."""

import functools
import hashlib
import os
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import root
from .machines import Machine
from .system import BUILD, SIMULATOR, Failure, run

QEMU = {"aarch64": "qemu-aarch64", "armv7": "qemu-arm"}
GETPPID = {"aarch64": 173, "armv7": 64}
FLAGS = ["-O3", "-flto", "-shared", "-fPIC", "-fvisibility=hidden", "-ftls-model=initial-exec"]
LEDGER = BUILD / "ledger"

_making = threading.Lock()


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


class Span(NamedTuple):
    """What happened between two marks."""

    profile: Profile  # of all threads
    busy: list[int]  # the cycles of the main thread, and of each other that ran
    cycles: int  # from mark to mark
    dram_bytes: int
    snoops: int
    wake_ups: int

    def on(self, machine: Machine) -> int:
        """The figure that counts on a machine."""
        return self.cycles if machine.is_board else total(self.profile.values()).instructions


@functools.cache
def _digest(*files: Path) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


def _plugin(machine: Machine) -> Path:
    """The machine's plugin, compiled if these sources have not been before."""
    folder = SIMULATOR / "plugin"
    counter = [SIMULATOR / "count.c", folder / "spans.c"]
    sources = sorted(folder.glob("*.c")) if machine.is_board else counter
    plugin = BUILD / f"plugin-{_digest(*sources, *sorted(folder.glob('*.h')))}.so"
    with _making:
        if not plugin.exists():
            BUILD.mkdir(parents=True, exist_ok=True)
            draft = plugin.with_suffix(f".{os.getpid()}")
            run(["cc", *FLAGS, "-o", draft, *sources])
            draft.replace(plugin)
    return plugin


def _parse(log: str, stalls: bool) -> list[Span]:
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

    spans, busy = [], []
    profile: Profile = defaultdict(Cost)
    for kind, *fields in rows:
        if kind == "B":
            address, length, runs, cycles, ideal, unclassified = map(int, fields)
            cost = Cost(runs, runs * length, cycles, cycles - ideal if stalls else 0, unclassified)
            profile[block_at(address, length)] += cost
        elif kind == "T":
            busy.append(int(fields[0]))
        elif kind == "M":
            spans.append(Span(profile, busy, *map(int, fields)))
            profile, busy = defaultdict(Cost), []
    return spans


@dataclass(frozen=True)
class Program:
    machine: Machine
    path: Path
    arguments: Sequence[str] = ()
    sysroot: Path | None = None
    environment: Sequence[str] = ()  # each NAME=VALUE

    def run(self, *options: str | Path, preload: Path | None = None) -> str:
        """Its output. It runs in its own folder, so that its path cannot move its stack."""
        machine = self.machine
        with _making:
            folder = root.folder(machine, self.sysroot).name if machine.is_board else self.sysroot
        qemu: list[str | Path] = [QEMU[machine.arch], "-cpu", machine.cpu, "-seed", "1", *options]
        qemu += ["-U", "LD_PRELOAD", *(["-L", folder] if folder else [])]
        qemu += [word for variable in self.environment for word in ("-E", variable)]
        env = {"LD_PRELOAD": str(preload)} if preload else {}
        return run([*qemu, f"./{self.path.name}", *self.arguments], env, self.path.parent)

    def spans(self, skip: bool = False, stalls: bool = False) -> tuple[list[Span], str]:
        """The spans of a run, and its output. `skip` leaves out what precedes the first mark."""
        machine, plugin = self.machine, _plugin(self.machine)
        with tempfile.TemporaryDirectory() as folder:
            log, board = Path(folder, "log"), Path(folder, "board")
            board.write_text("".join(f"{key} {value}\n" for key, value in machine.settings.items()))
            simulated, counted = f"stalls={stalls:d},board={board}", f"mark={GETPPID[machine.arch]}"
            options = f"{plugin},out={log},skip={skip:d},{simulated if machine.is_board else counted}"
            output = self.run("-plugin", options, preload=plugin if machine.is_board else None)
            return _parse(log.read_text(), stalls), output

    def warm_call(self, stalls: bool = True) -> tuple[Span, str]:
        """The span between the last two marks, and the output."""
        spans, output = self.spans(skip=True, stalls=stalls)
        if len(spans) < 3:
            raise Failure(f"{self.path} must call getppid before, between and after two calls")
        return spans[-2], output

    def figure(self, *inputs: Path) -> int:
        """The cost of the warm call. The ledger keeps it for these very files and settings."""
        case = repr((self.machine, self.arguments, _plugin(self.machine).name))
        case += "".join(map(_digest, [self.path, *inputs]))
        entry = LEDGER / hashlib.sha256(case.encode()).hexdigest()[:24]
        if entry.exists() and (kept := entry.read_text()):
            return int(kept)
        figure = self.warm_call(stalls=False)[0].on(self.machine)
        LEDGER.mkdir(parents=True, exist_ok=True)
        entry.write_text(str(figure))
        return figure
