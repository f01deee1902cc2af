"""The subcommands of `benches/cost`."""

import math
from argparse import Namespace
from collections.abc import Sequence

from . import (
    baselines,
    layers,
    machines,
    manual,
    markdown,
    ours,
    profile,
    validation,
    zoo,
)
from .figures import Figures
from .layers import NETWORKS, Layer
from .markdown import table
from .ours import ALGORITHMS, Measured, Runner
from .qemu import Program
from .system import Failure, find
from .tuning import Comparison

ALLOWED_RISE = 0.02
# The layers that `check` also simulates: a cheap one for each kind of kernel and of stall.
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
# The layers that `check` takes in the other element types, on every machine.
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


def _start(options: Namespace, default: Sequence[str]) -> tuple[Runner, list[Layer]]:
    runner = Runner(machines.named(options.on, options.set), options.runner)
    chosen = layers.select(runner.ask, options.layers or default, options.words)
    if options.element:
        chosen = layers.in_elements(runner.ask, chosen, layers.elements(options.element))
    return runner, chosen


def _recorded(options: Namespace) -> tuple[Runner, list[Layer]]:
    """The layers that have committed figures, of those that the options choose."""
    runner = Runner(machines.named(options.on), options.runner)
    chosen = layers.select(runner.ask, options.layers or [""])
    return runner, layers.recorded(runner.ask, chosen, layers.elements(options.element))


def _measured(options: Namespace, runner: Runner, chosen: Sequence[Layer]) -> Measured:
    measure = ours.committed if options.committed else runner.measure
    return measure(chosen, ALGORITHMS[options.algorithm])


def _compare(options: Namespace, default: Sequence[str]) -> None:
    runner, chosen = _start(options, default)
    comparison = Comparison(_measured(options, runner, chosen))
    if not (takers := [m for m in runner.machines if any(m.takes(x.element) for x in chosen)]):
        raise Failure("none of these machines is measured in these element types")
    for machine in takers:
        print(comparison.table(machine), end="\n\n")
        for title, layer, algorithm in comparison.variants(machine) if options.top else ():
            if call := comparison.measured.get(layer, algorithm, machine).profile:
                report = profile.report(machine, call, options.top)
                print(f"{title} on {machine.name}\n{report}", end="\n\n")
    if options.top:
        print("The addresses are those of", *runner.paths.values())


def compare(options: Namespace) -> None:
    """layers beside their floor, the peers and the committed figures (the default command)"""
    _compare(options, ["sample/"])


def networks(options: Namespace) -> None:
    """the same, by default for every layer of the four networks"""
    _compare(options, [f"{group}/" for group in NETWORKS])


def ports(options: Namespace) -> None:
    """thousands of instructions of the ported algorithms, beside the originals'"""
    runner, chosen = _start(options, ["ports/"])
    print(manual.ports(_measured(options, runner, chosen), runner.machines))


def scale(options: Namespace) -> None:
    """cost and scratch at ten times the pixels"""
    runner, small = _start(options, ["sample/"])

    def tenfold(layer: Layer) -> str:
        shape = [*layer.input[:2], *(round(side * math.sqrt(10)) for side in layer.input[2:])]
        return layer.line.replace(",".join(map(str, layer.input)), ",".join(map(str, shape)), 1)

    large = layers.described(runner.ask, [tenfold(layer) for layer in small])
    comparison = Comparison(runner.measure([*small, *large], ALGORITHMS[options.algorithm]))
    rows, larger = [], {layer.name: other for layer, other in zip(small, large)}
    for machine in runner.machines:
        for title, layer, algorithm in comparison.variants(machine):
            if other := larger.get(layer.name):
                a, b = (comparison.measured.get(x, algorithm, machine) for x in (layer, other))
                ratio = b.figure / other.operations / (a.figure / layer.operations)
                scratch = (f"{result.scratch / 1024:.1f}" for result in (a, b))
                rows.append([title, machine.name, f"{ratio:.2f}", *scratch])
    print(table(["Layer", "Machine", "Cost an operation, 10x / 1x", "Scratch KiB", "10x"], rows, 2))


def check(options: Namespace) -> None:
    """fail if a layer costs over 2% more than its committed figure"""
    runner, chosen = _recorded(options)

    def is_checked(layer: Layer, is_board: bool) -> bool:
        if layer.group in NETWORKS and layer.element != "f32":
            return layer.name.split()[0] in SAMPLED
        return layer.name in SIMULATED or not is_board

    now: dict[tuple[str, str], ours.Result] = {}
    for is_board in False, True:
        some = [layer for layer in chosen if is_checked(layer, is_board)]
        if kind := [machine for machine in runner.machines if machine.is_board == is_board]:
            now |= Runner(kind, options.runner).measure(some).results
    if not now:
        raise Failure("none of these layers is checked on these machines")
    committed, faults, fallen = Figures("neonconv"), [], 0
    for (line, machine), result in now.items():
        old, new = committed.get(line, machine), result.figure
        if old is None:
            faults.append(f"{machine}: {line}: no committed figure")
        elif new > old * (1 + ALLOWED_RISE):
            faults.append(f"{machine}: {line}: {old:,} to {new:,}, {new / old - 1:+.1%}")
        else:
            fallen += new < old * (1 - ALLOWED_RISE)
    # A layer that lost its FastMath kernel is measured only under Auto, so it would pass unseen.
    for layer in chosen:
        for machine in (m.name for m in runner.machines if (layer.line, m.name) in now):
            lost = layer.algorithm == "Auto" and (layer.fast_line, machine) not in now
            if lost and committed.get(layer.fast_line, machine):
                faults.append(f"{machine}: {layer.fast_line}: it has no kernel of its own")
    if faults:
        advice = "If this is intended, or the compiler changed, run benches/cost update."
        raise Failure("\n".join([f"{len(faults)} of {len(now)} figures fail", *faults, advice]))
    print(f"None of {len(now)} figures rose by more than {ALLOWED_RISE:.0%}.")
    if fallen:
        print(f"{fallen} fell by more than that: benches/cost update records them.")


def update(options: Namespace) -> None:
    """rewrite the committed figures, and the tables of the README and docs/performance.md"""
    runner, chosen = _recorded(options)
    figures = Figures("neonconv")
    listed = layers.recorded(runner.ask, layers.listed(runner.ask), list(layers.ELEMENTS))
    if not options.committed:
        tuned = [layer for layer in chosen if not layer.originals]
        ported = [layer for layer in chosen if layer.originals]
        results = runner.measure(tuned).results
        if ported and (counted := [machine for machine in runner.machines if not machine.is_board]):
            results |= Runner(counted, options.runner).measure(ported).results
        for layer in tuned:
            for machine in runner.machines:
                figures.rows[layer.fast_line].pop(machine.name, None)
        for (line, name), result in results.items():
            figures.rows[line][name] = result.figure
        lines = {line for layer in listed for line in (layer.line, layer.fast_line)}
        figures.rows = {line: row for line, row in figures.rows.items() if row and line in lines}
        figures.save()
    # A type that has yet to be measured gets no rows.
    known = {x.element for x in listed if x.group in NETWORKS and figures.rows.get(x.line)}
    manual.publish(ours.committed([layer for layer in listed if layer.element in known]))


def measure_baselines(options: Namespace) -> None:
    """build a peer, and measure what its table lacks; or count the originals' instructions"""
    chosen = machines.named(options.on)
    ask = Runner(chosen[:1]).ask
    named = layers.select(ask, options.layers or ["ports/"], options.words)
    if options.element:
        named = layers.in_elements(ask, named, layers.elements(options.element))
    if options.originals:
        baselines.measure_originals(named, chosen, options.originals.resolve())
        return
    keys = [key for layer in named if (key := layer.peer_key)]
    if options.layers and not keys:
        raise Failure("the peers' drivers take none of these layers")
    for peer in [options.peer] if options.peer else baselines.PEERS:
        wanted = keys if options.layers else list(Figures(peer).rows)
        baselines.measure_peer(peer, wanted, chosen, options.peers.resolve(), options.again)


def models(options: Namespace) -> None:
    """whole models of the zoo under fast math, beside onnxruntime"""
    boards = [machine for machine in machines.named(options.on, options.set) if machine.is_board]
    figures = zoo.simulate(zoo.find(options.zoo), options.models, boards, options.top)
    print(text := zoo.beside_onnxruntime(figures))
    if options.write:
        figures.save()
        markdown.publish("models", text)


def program(options: Namespace) -> None:
    """profile any Arm program that calls sched_yield before, between and after two calls"""
    path = options.path.resolve()
    find(path)
    for machine in machines.named(options.on, options.set):
        sysroot = options.sysroot and options.sysroot.resolve()
        call, _ = Program(machine, path, options.arguments, sysroot).warm_call()
        print(f"{machine.name}\n{profile.report(machine, call, options.top or 5)}", end="\n\n")


def validate(options: Namespace) -> None:
    """hold the simulator against published timings of the boards"""
    boards = [machine for machine in machines.named(options.on, options.set) if machine.is_board]
    validation.validate(boards, options.all)
