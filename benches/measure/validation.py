"""Holds the simulator against the published hardware timings in `simulator/validation`."""

import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from .machines import Machine
from .qemu import GETPPID, Program
from .system import SIMULATOR, Failure, rows, run

DATA = SIMULATOR / "validation"
COMPILER = ["aarch64-linux-gnu-gcc", "-O2", "-static", "-march=armv8.2-a+fp16+dotprod"]
REGISTERS, TRIPS = [*range(16, 32)] * 6, 200
LIMITS = {"sequences fit": 0.10, "memory fit": 0.10, "memory check": 0.30}
LIMITS |= {"threads fit": 0.10, "threads check": 0.30, "threads rule": 0.02}
STREAMED_BYTES = 4 * 2**21  # by threads.c


@dataclass(frozen=True)
class Result:
    group: str
    case: str
    published: float
    simulated: float

    @property
    def error(self) -> float:
        return self.simulated / self.published - 1


def published(table: str, board: Machine) -> list[tuple[str, str, float]]:
    """The group, case and figure of the rows that have one for the board."""
    heading, *body = rows(DATA / f"{table}.tsv")
    column = heading.index(board.name)
    return [
        (f"{table} {row[0]}", row[-1], float(row[column])) for row in body if row[column] != "-"
    ]


def loop(sequence: str) -> str:
    """Assembly that repeats the sequence, and then calls getppid."""
    body = "\n".join(sequence.replace("@", str(register)) for register in REGISTERS)
    return f"""
        adr x0, line; add x1, x0, #33; mov x9, #{TRIPS}
        1: {body}
        subs x9, x9, #1; b.ne 1b
        mov x8, #{GETPPID["aarch64"]}; svc #0
    """


def sequences(board: Machine, folder: Path) -> Iterator[Result]:
    cases = published("sequences", board)
    source, program = folder / "sequences.s", folder / "sequences"
    source.write_text(
        ".arch armv8.6-a+fp16\n"
        ".data; .balign 4096; line: .zero 256\n.text; .global _start; _start:\n"
        + "".join(loop(sequence) for _, sequence, _ in cases)
        + "mov x0, #0; mov x8, #93; svc #0\n"
    )
    run([*COMPILER, "-nostdlib", source, "-o", program])
    for case, span in zip(cases, Program(board, program).spans()[0]):
        yield Result(*case, span.cycles / TRIPS / len(REGISTERS))


def memory(board: Machine, folder: Path) -> Iterator[Result]:
    program = folder / "memory"
    run([*COMPILER, DATA / "memory.c", "-o", program])

    def nanoseconds_each(pattern: str, kib: str) -> float:
        spans, count = Program(board, program, [pattern, kib]).spans()
        return board.milliseconds(spans[1].cycles) * 1e6 / int(count)

    for group, case, figure in published("memory", board):
        pattern, kib = case.split()
        time = nanoseconds_each(pattern, kib)
        is_latency = pattern.startswith("random")
        simulated = time - nanoseconds_each(pattern, "4") if is_latency else 1000 / time
        yield Result(group, case, figure, simulated)


def threads(board: Machine, folder: Path) -> Iterator[Result]:
    cases, program = published("threads", board), folder / "threads"
    run([*COMPILER, DATA / "threads.c", "-o", program])
    spans, _ = Program(board, program, [case for _, case, _ in cases]).spans(skip=True)
    for case, span in zip(cases, spans[1:-1], strict=True):
        time = span.cycles / board.mhz
        yield Result(*case, time if case[0] == "threads rule" else STREAMED_BYTES / time)


def validate(boards: Sequence[Machine], every_case: bool) -> None:
    """Fails if a group's mean error is above its limit."""
    failed = False
    with tempfile.TemporaryDirectory() as folder:
        for board in boards:
            errors = defaultdict(list)
            groups = (group(board, Path(folder)) for group in (sequences, memory, threads))
            for result in chain.from_iterable(groups):
                errors[result.group].append(abs(result.error))
                if every_case or abs(result.error) > 0.15:
                    print(
                        f"  {result.group:14} {result.case:50} published {result.published:7g}"
                        f" simulated {result.simulated:8.2f} {result.error:+5.0%}"
                    )
            for group, values in errors.items():
                mean = statistics.mean(values)
                failed |= mean > LIMITS[group]
                print(f"{board.name:7} {group:14} {len(values):2} cases, mean error {mean:.1%}")
    if failed:
        raise Failure("a mean error is above its limit")
