"""The hottest functions and blocks of a call."""

from collections import defaultdict

from . import symbols
from .machines import Machine
from .qemu import Cost, Span, total


def _threads(span: Span) -> str:
    busy = " ".join(f"{cycles / span.cycles:.0%}" for cycles in span.busy)
    return (
        f"{span.cycles:,} cycles with threads busy {busy}; {span.wake_ups:,} wake-ups,"
        f" {span.snoops:,} snoops, {span.dram_bytes / 1e6:.1f} MB of DRAM traffic"
    )


def report(machine: Machine, span: Span, top: int) -> str:
    profile = span.profile
    whole = total(profile.values())
    functions: dict[str, Cost] = defaultdict(Cost)
    for block, cost in profile.items():
        functions[symbols.function(block)] += cost

    def shares(cost: Cost) -> str:
        stall = f"{cost.memory_stall / cost.cycles:.0%}" if cost.cycles else ""
        return f"{cost.on(machine):16,} {cost.on(machine) / whole.on(machine):6.1%} {stall:>6}"

    heading = f"{machine.unit:>16}  share  stall"
    lines = [_threads(span)] if len(span.busy) > 1 else []
    lines += [f"{heading}  function", f"{shares(whole)}  all: {whole.instructions:,} instructions"]
    if whole.unclassified * 10_000 > whole.instructions:
        lines[-1] += f", {whole.unclassified / whole.instructions:.2%} unclassified"
    for name, cost in sorted(functions.items(), key=lambda entry: -entry[1].on(machine))[:top]:
        lines.append(f"{shares(cost)}  {name[:100]}")
    lines.append(f"{heading}       runs length  a run unstalled  block")
    for block, cost in sorted(profile.items(), key=lambda entry: -entry[1].on(machine))[:top]:
        each = cost.on(machine) / cost.runs
        lines.append(
            f"{shares(cost)} {cost.runs:10,} {block.length:6} {each:6.1f}"
            f" {each - cost.memory_stall / cost.runs:9.1f}"
            f"  {symbols.address(block):#x} {symbols.function(block)[:70]}"
        )
    return "\n".join(lines)
