"""The modelled cycles of one warm call. `docs/performance.md` has the method and its limits."""

import os
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from . import trace
from .system import Failure, find, run
from .trace import Block, Loop, Program

LLVM = os.environ.get("LLVM_SUFFIX", "-22")
ARMV7_FEATURES = "-mattr=+neon,+vfp4,+hwdiv,+hwdiv-arm"
MODELS = {
    "aarch64": {
        # LLVM gives cortex-a76 the A57 model. The N1 is the A76's server twin, and dispatches
        # 8 micro-ops a cycle where LLVM has 3.
        "a76": ["-mtriple=aarch64", "-mcpu=neoverse-n1", "-dispatch=8"],
        "a72": ["-mtriple=aarch64", "-mcpu=cortex-a72"],
        "a55": ["-mtriple=aarch64", "-mcpu=cortex-a55"],
        "a53": ["-mtriple=aarch64", "-mcpu=cortex-a53"],
    },
    "armv7": {
        "a57": ["-mtriple=armv7a", ARMV7_FEATURES, "-mcpu=cortex-a57"],
        "a9": ["-mtriple=armv7a", ARMV7_FEATURES, "-mcpu=cortex-a9"],
    },
}
USUAL_MODELS = {"aarch64": ("a76", "a72"), "armv7": ("a57",)}

# For each instruction set: llvm-mc's flags, and a breakpoint with an unlikely number.
DISASSEMBLERS = {
    "aarch64": (["-triple=aarch64", "-mattr=+all"], "a01520d4"),
    "arm": (["-triple=armv7a", ARMV7_FEATURES], "7d0a20e1"),
    "thumb": (["-triple=thumbv7a", ARMV7_FEATURES], "adbe"),
}

_simulated: dict[str, dict[str, tuple[float, int]]] = {}


@dataclass
class LoopCost:
    """One loop of a call. Its instructions and cycles are those of one trip."""

    trips: int
    instructions: int
    cycles: dict[str, float]
    asm: list[str]
    place: tuple[str, int] | None


@dataclass
class Cost:
    """One warm call, with its loops, the hottest first."""

    instructions: int
    cycles: dict[str, int]
    unmodelled: dict[str, int]
    loops: list[LoopCost]
    output: str


def _is_thumb(block: Block) -> bool:
    """QEMU does not tell plugins the mode, so it is read off the encodings."""
    if any(len(code) == 4 for code in block):
        return True
    arm_branch = re.fullmatch(r"1.ff2f.1|....ff[0-9a-e][ab]|..f.bce5", block[-1])
    return all(code[2:4] >= "e8" for code in block) and not arm_branch


def _disassemble(arch: str, blocks: Sequence[Block]) -> dict[Block, list[str]]:
    modes = defaultdict(list)
    for block in blocks:
        modes[arch if arch == "aarch64" else "thumb" if _is_thumb(block) else "arm"].append(block)
    lines = {}
    for mode, group in modes.items():
        flags, end = DISASSEMBLERS[mode]
        codes = (re.sub("(..)", r"0x\1 ", code) for block in group for code in (*block, end))
        # An encoding that LLVM does not know fails the run, but leaves the rest of the listing.
        listing = subprocess.run(
            [find(f"llvm-mc{LLVM}"), "--disassemble", *flags],
            input="".join(f"[{code}]\n" for code in codes),
            capture_output=True,
            text=True,
            check=False,
        ).stdout
        parts = re.split(r"\t(?:brk\t#0xad|bkpt\t#173)\b.*\n", listing)[:-1]
        for block, part in zip(group, parts, strict=True):
            lines[block] = [] if mode == "aarch64" else [f".{mode}"]
            lines[block] += [x.split("//")[0].strip() for x in part.splitlines() if x.strip()]
    return lines


def _simulate(flags: Sequence[str], bodies: Sequence[str]) -> list[tuple[float, int]]:
    """The steady-state cycles of each body, and how many of its instructions llvm-mca knows."""
    text = "".join(
        f"# LLVM-MCA-BEGIN {i}\n{body}\n# LLVM-MCA-END\n" for i, body in enumerate(bodies)
    )
    command = [f"llvm-mca{LLVM}", *flags, "-all-views=false", "-summary-view", "-call-latency=1"]
    command.append("-skip-unsupported-instructions=any")
    summary = r"Region - (\d+)\s+Iterations.*\nInstructions: +(\d+)\nTotal Cycles: +(\d+)"
    cycles, known = [0.0] * len(bodies), [0] * len(bodies)
    for iterations, sign in (2, -1), (4, 1):
        report = run([*command, f"-iterations={iterations}"], text)
        for i, count, total in re.findall(summary, report):
            cycles[int(i)] += sign * int(total) / 2
            known[int(i)] = int(count) // iterations
    return list(zip(cycles, known))


def _price(arch: str, model: str, bodies: Sequence[str]) -> list[tuple[float, int]]:
    """`_simulate`, remembered: layers share most of their loops."""
    known = _simulated.setdefault(model, {})
    if new := sorted(set(bodies).difference(known.copy())):
        known.update(zip(new, _simulate(MODELS[arch][model], new)))
    return [known[body] for body in bodies]


def _second_call(once: Counter[Loop], twice: Counter[Loop]) -> dict[Loop, int]:
    """The trips that the second call adds."""
    added = twice.copy()
    added.subtract(once)
    runs: Counter[Block] = Counter()
    for loop, count in added.items():
        for block in loop:
            runs[block] += count
    # Set-up code can split into different loops in the two runs. It, and paths taken once, are
    # charged by the block, so that they cancel exactly.
    trips: Counter[Loop] = Counter()
    for loop, count in added.items():
        whole = abs(count) > 1 and all(runs[block] > 0 for block in loop)
        for part in [loop] if whole else [(block,) for block in loop]:
            trips[part] += count
    return {loop: trips[loop] for loop in sorted(trips) if trips[loop]}


def measure(program: Program, models: Sequence[str]) -> Cost:
    """Runs the program with one call and with two, and prices the difference."""
    once, twice = trace.loops(program, 1), trace.loops(program, 2)
    trips = _second_call(once.trips, twice.trips)
    lines = _disassemble(program.arch, sorted({block for loop in trips for block in loop}))
    loops = [
        LoopCost(
            count,
            sum(map(len, loop)),
            {},
            [line for block in loop for line in lines[block]],
            twice.places.get(loop),
        )
        for loop, count in trips.items()
    ]
    total = sum(loop.trips * loop.instructions for loop in loops)
    if total <= 0:
        raise Failure("the second call runs no instructions")

    # Loops that matter are unrolled, which averages out start-up and rounding.
    copies = [
        -(-400 // loop.instructions) if loop.trips * loop.instructions * 2000 > total else 1
        for loop in loops
    ]
    bodies = ["\n".join(loop.asm * count) for loop, count in zip(loops, copies)]
    unmodelled = dict.fromkeys(models, 0)
    for model in models:
        simulated = _price(program.arch, model, bodies)
        for loop, count, (cycles, known) in zip(loops, copies, simulated):
            unknown = max(loop.instructions - known / count, 0)  # charged one cycle each
            loop.cycles[model] = cycles / count + unknown
            unmodelled[model] += round(unknown * loop.trips)
    loops.sort(key=lambda loop: -loop.trips * sum(loop.cycles.values()))
    totals = {m: round(sum(loop.trips * loop.cycles[m] for loop in loops)) for m in models}
    return Cost(total, totals, unmodelled, loops, twice.output)


def _readable(name: str) -> str:
    """A Rust symbol without its escapes, its hash and the library's name."""
    for escape, text in {"$LT$": "<", "$GT$": ">", "$C$": ",", "$RF$": "&", "..": "::"}.items():
        name = name.replace(escape, text)
    name = re.sub(r"\$u(\w\w)\$", lambda code: chr(int(code[1], 16)), name)
    return re.sub(r"neonconv::|\b_(?=<)|::h[0-9a-f]{16}.*", "", name)


def symbol(place: tuple[str, int] | None) -> str:
    """The address and function at an offset in a file."""
    if not place:
        return "?"
    file, offset = place
    headers = run([f"llvm-readelf{LLVM}", "-lW", file])
    for fields in re.findall(r"LOAD +(\S+) (\S+) \S+ (\S+)", headers):
        start, address, size = (int(field, 16) for field in fields)
        if 0 <= offset - start < size:
            at = hex(offset - start + address)
            name = run([f"llvm-symbolizer{LLVM}", "--no-inlines", "--obj", file, at])
            return f"{Path(file).name}@{at} {_readable(name.splitlines()[0])}"
    return "?"
