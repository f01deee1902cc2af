"""The record of single layers: what it holds, and how it is checked and updated."""

from collections.abc import Iterator, Sequence

from . import layers, machines
from .figures import Figures
from .layers import Layer
from .machines import ARMV7, BOARDS, COUNTED
from .ours import Case, Job, Runner
from .system import Failure, in_parallel

ALLOWED_RISE = 0.02
# Runs on several threads repeat only within about 1%, and a small change reorders their work.
ALLOWED_RISE_THREADED = 0.05

# Instructions are counted for each layer of at most this many operations, and for these larger ones.
MOST_OPERATIONS = 16_000_000
LARGE = {"resnet18/3x3-256-256@14", "resnet18/7x7s2-3-64@224", "transposed/3x3-32-16@56"}
# On the boards: a cheap layer for each kind of kernel and of stall.
SIMULATED = {
    "mobilenetv2/1x1-192-32@28",
    "mobilenetv2/dw3-192@28",
    "mobilenetv3/dw5s2-72@56",
    "odd/3x3-19-37@23",
    "odd/3x3s2-27-50@33",
    "resnet18/1x1-512-1000@1",
    "resnet18/1x1s2-64-128@56",
    "sample/conv-16",
    "sample/max-3x3",
}
# In the other element types, on the boards and on armv7.
SAMPLED = {
    "mobilenetv2/1x1-192-32@28",
    "mobilenetv2/dw3-192@28",
    "mobilenetv2/global-1280@7",
    "mobilenetv3/3x3s2-3-16@224",
    "mobilenetv3/dw5s2-72@56",
    "resnet18/1x1-512-1000@1",
    "squeezenet/3x3-48-192@13",
    "squeezenet/max3s2-256@27",
}
THREADED = "squeezenet/3x3-32-128@27"


def cases(runner: Runner, listed: Sequence[Layer]) -> list[Case]:
    """What the record holds of these layers."""
    counted = [x for x in listed if x.operations <= MOST_OPERATIONS or x.name in LARGE]
    sampled = layers.in_elements(runner.ask, [x for x in listed if x.name in SAMPLED], ["int8", "f16"])
    groups = [
        (counted, COUNTED),
        ([x for x in listed if x.name in SIMULATED], BOARDS),
        (sampled, [*BOARDS, ARMV7]),
        ([x for x in listed if x.name == THREADED], machines.named("pi5x4")),
    ]
    return [(x, m) for some, where in groups for x in some for m in where if m.takes(x.element)]


def _measure(runner: Runner, jobs: Sequence[Job]) -> Iterator[tuple[Job, int]]:
    return in_parallel(lambda job: runner.program(job).figure(), jobs)


def _lost(chosen: Sequence[Case], jobs: Sequence[Job]) -> set[Job]:
    """The calls under FastMath that have no kernel of their own."""
    return {(x.fast_line, machine) for x, machine in chosen if x.algorithm == "Auto"} - set(jobs)


def check(runner: Runner, chosen: Sequence[Case]) -> None:
    committed, jobs, faults, fallen = Figures("neonconv"), runner.jobs(chosen), [], 0
    for (line, machine), new in _measure(runner, jobs):
        old = committed.get(line, machine.name)
        allowed = ALLOWED_RISE if machine.threads == 1 else ALLOWED_RISE_THREADED
        if old is None:
            faults.append(f"{machine.name}: {line}: no committed figure")
        elif new > old * (1 + allowed):
            faults.append(f"{machine.name}: {line}: {old:,} to {new:,}, {new / old - 1:+.1%}")
        else:
            fallen += new < old * (1 - allowed)
    # A layer that lost its FastMath kernel is measured only under Auto, so it would pass unseen.
    for line, machine in _lost(chosen, jobs):
        if committed.get(line, machine.name):
            faults.append(f"{machine.name}: {line}: it has no kernel of its own")
    if faults:
        advice = "If this is intended, or the compiler changed, run benches/cost update."
        raise Failure("\n".join([f"{len(faults)} of {len(jobs)} figures fail", *sorted(faults), advice]))
    limits = f"{ALLOWED_RISE:.0%}, or {ALLOWED_RISE_THREADED:.0%} on several threads"
    print(f"None of {len(jobs)} figures rose by more than {limits}.")
    if fallen:
        print(f"{fallen} fell by more than that: benches/cost update records them.")


def update(runner: Runner, chosen: Sequence[Case]) -> None:
    """Saves each figure as it comes, and drops those that the record no longer holds."""
    figures, jobs = Figures("neonconv"), runner.jobs(chosen)
    whole = cases(runner, layers.listed(runner.ask))
    held = {(line, machine.name) for x, machine in whole for line in (x.line, x.fast_line)}
    held -= {(line, machine.name) for line, machine in _lost(chosen, jobs)}
    for line, row in list(figures.rows.items()):
        figures.rows[line] = {name: figure for name, figure in row.items() if (line, name) in held}
        if not figures.rows[line]:
            del figures.rows[line]
    for (line, machine), new in _measure(runner, jobs):
        old = figures.get(line, machine.name)
        if old and abs(new / old - 1) > ALLOWED_RISE:
            print(f"{new / old - 1:+7.1%} {machine.name}: {line}", flush=True)
        figures.rows[line][machine.name] = new
        figures.save()
