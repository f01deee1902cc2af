"""What a call is measured on: a simulated board, or an architecture whose instructions are counted."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from .system import SIMULATOR, Failure, rows

# Multiply-adds a cycle on a board's core, and in one instruction where those are counted.
PEAKS = {
    "a9": {"f32": 4, "int8": 8},
    "a53": {"f32": 4, "int8": 8},
    "a55": {"f32": 4, "f16": 8, "int8": 16},
    "a72": {"f32": 4, "int8": 8},
    "a76": {"f32": 8, "f16": 16, "int8": 32},
    "a720": {"f32": 8, "f16": 16, "int8": 64},
}


@dataclass(frozen=True)
class Machine:
    name: str
    arch: str
    cpu: str  # QEMU's, which also fixes the C library's choice of routines
    core: str  # the column of instructions.tsv, and what XNNPACK is told
    settings: Mapping[str, str] = field(default_factory=dict, hash=False)  # the simulator's
    identity: Mapping[str, str] = field(default_factory=dict, hash=False)  # for /proc and /sys
    threads: int = 1  # that a layer runs on

    @property
    def is_board(self) -> bool:
        return bool(self.settings)

    @property
    def unit(self) -> str:
        return "simulated cycles" if self.is_board else "instructions"

    @property
    def peaks(self) -> dict[str, int]:
        """By the element types that it has instructions for."""
        return PEAKS[self.core]

    def takes(self, element: str) -> bool:
        """Whether it is measured in that type. A board stands for aarch64 in all but f32."""
        return element in self.peaks and (element == "f32" or self.is_board or self.arch == "armv7")

    @property
    def mhz(self) -> int:
        return int(self.settings["mhz"])

    def milliseconds(self, cycles: float) -> float:
        return cycles / self.mhz / 1000


def _columns(name: str) -> dict[str, dict[str, str]]:
    """The columns between a table's keys and its notes."""
    heading, *body = rows(SIMULATOR / name)
    return {heading[i]: {row[0]: row[i] for row in body} for i in range(1, len(heading) - 1)}


def _board(name: str, settings: dict[str, str]) -> Machine:
    cpu, core = settings.pop("qemu"), settings.pop("core")
    identity = {key: settings.pop(key) for key in ("midr", "features")}
    settings |= _columns("instructions.tsv")[core]
    return Machine(name, "aarch64", cpu, core, settings, identity)


BOARDS = [_board(*column) for column in _columns("boards.tsv").items()]
AARCH64 = Machine("aarch64", "aarch64", "cortex-a72", "a72")
ARMV7 = Machine("armv7", "armv7", "cortex-a15", "a9")
COUNTED = [AARCH64, ARMV7]
THREADED = [replace(board, name=f"{board.name}x4", threads=4) for board in BOARDS]
ALL = BOARDS + THREADED + COUNTED


def named(names: str, changes: Sequence[str] = ()) -> list[Machine]:
    """The machines of a list with commas, and with each `KEY=VALUE` set on the boards."""
    known = {machine.name: [machine] for machine in ALL} | {"boards": BOARDS, "all": ALL}
    if unknown := [name for name in names.split(",") if name not in known]:
        raise Failure(f"no machine {unknown[0]!r}: there are {', '.join(known)}")
    settings = dict(change.partition("=")[::2] for change in changes)
    for key, value in settings.items():
        if not value or key not in BOARDS[0].settings:
            raise Failure(f"--set needs a row of the tables in {SIMULATOR}, and a value: {key}")
    chosen = dict.fromkeys(machine for name in names.split(",") for machine in known[name])
    return [replace(m, settings={**m.settings, **settings}) if m.is_board else m for m in chosen]


def board(name: str) -> Machine:
    """A board with the changes that its name lists, as in `pi5+dram_mixed=100`."""
    plain, *changes = name.split("+")
    if plain not in (known := [machine.name for machine in BOARDS]):
        raise Failure(f"no board {plain!r}: there are {', '.join(known)}")
    return replace(named(plain, changes)[0], name=name)
