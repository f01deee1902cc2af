"""Prints the cost of one call and its hottest loops."""

import argparse
from collections import Counter

from . import model
from .system import Failure
from .trace import Program


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--top", type=int, default=5, metavar="N", help="list the N hottest loops (5)"
    )
    parser.add_argument("--asm", action="store_true", help="print their instructions")
    parser.add_argument(
        "--models",
        metavar="A,B",
        help="of a76, a72, a55, a53 on aarch64 (a76,a72), and of a57, a9 on armv7 (a57)",
    )


def report(program: Program, options: argparse.Namespace) -> model.Cost:
    """Measures the program, and prints what the options ask for."""
    known = model.MODELS[program.arch]
    models = options.models.split(",") if options.models else model.USUAL_MODELS[program.arch]
    if unknown := set(models) - set(known):
        raise Failure(f"{program.arch} has the models {', '.join(known)}, not {unknown.pop()!r}")
    cost = model.measure(program, models)

    print(f"{'instructions':20} {cost.instructions:>12,}")
    for name, cycles in cost.cycles.items():
        share = cost.unmodelled[name] / cost.instructions
        note = f"  ({share:.1%} of instructions unmodelled)" if share >= 0.001 else ""
        print(f"{f'modelled {name} cycles':20} {cycles:>12,}{note}")
    if options.top > 0:
        print("\n    trips insns" + "".join(f"{m:>8} share" for m in cost.cycles) + "  (per trip)")
    for loop in cost.loops[: max(options.top, 0)]:
        shares = "".join(
            f"{cycles:8.1f} {cycles * loop.trips / cost.cycles[name]:5.0%}"
            for name, cycles in loop.cycles.items()
        )
        print(f"{loop.trips:9} {loop.instructions:5}{shares}  {model.symbol(loop.place)[:130]}")
        asm = [line for line in loop.asm if not line.startswith(".")]
        mix = Counter(line.split()[0] for line in asm).most_common(6)
        for line in asm if options.asm else [", ".join(f"{n} {op}" for op, n in mix)]:
            print(" " * 16 + line)
    return cost
