"""The subcommands of `benches/cost`."""

import math
from argparse import Namespace
from collections.abc import Sequence

from . import (
    baselines,
    engines,
    layers,
    machines,
    models,
    ours,
    profile,
    record,
    tables,
    validation,
)
from .layers import Layer
from .markdown import table
from .ours import ALGORITHMS, Measured, Runner
from .qemu import Program
from .system import Failure, find
from .tuning import Comparison


def _start(options: Namespace, default: Sequence[str]) -> tuple[Runner, list[Layer]]:
    runner = Runner(machines.named(options.on, options.set), options.runner)
    chosen = layers.select(runner.ask, options.layers or default, options.words)
    if options.element:
        chosen = layers.in_elements(runner.ask, chosen, layers.elements(options.element))
    return runner, chosen


def _recorded(options: Namespace) -> tuple[Runner, list[ours.Case]]:
    """The cases that have committed figures, of those that the options choose."""
    chosen = machines.named(options.on)
    runner = Runner(chosen, options.runner)
    cases = record.cases(runner, layers.select(runner.ask, options.layers or [""]))
    wanted = layers.elements(options.element)
    if cases := [(layer, m) for layer, m in cases if m in chosen and layer.element in wanted]:
        return runner, cases
    raise Failure("none of these layers is recorded on these machines")


def _measured(options: Namespace, runner: Runner, chosen: Sequence[Layer]) -> Measured:
    measure = ours.committed if options.committed else runner.measure
    return measure(chosen, ALGORITHMS[options.algorithm])


def compare(options: Namespace) -> None:
    """layers beside their floor, XNNPACK and the committed figures (the default command)"""
    runner, chosen = _start(options, ["sample/"])
    comparison = Comparison(_measured(options, runner, chosen))
    if not (takers := [m for m in runner.machines if any(m.takes(x.element) for x in chosen)]):
        raise Failure("none of these machines is measured in these element types")
    for machine in takers:
        print(comparison.table(machine), end="\n\n")
        for title, layer, algorithm in comparison.variants(machine) if options.top else ():
            if call := comparison.measured.get(layer, algorithm, machine).span:
                report = profile.report(machine, call, options.top)
                print(f"{title} on {machine.name}\n{report}", end="\n\n")
    if options.top:
        print("The addresses are those of", *runner.paths.values())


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
    """fail if a layer costs more than its committed figure allows"""
    record.check(*_recorded(options))


def update(options: Namespace) -> None:
    """measure the layers that `check` takes, and commit their figures"""
    record.update(*_recorded(options))


def _cases(options: Namespace, known: Sequence[models.Case]) -> list[models.Case]:
    return models.select(known, options.models, options.element, options.on, options.threads)


def measure_models(options: Namespace) -> None:
    """measure the whole models that the tables need, and commit their figures"""
    cases = _cases(options, tables.cases(options.table))
    if options.list:
        print(*cases, sep="\n")
    else:
        models.update(cases, options.zoo)


def model(options: Namespace) -> None:
    """profile one whole model, and commit nothing"""
    for board in machines.named(options.on, options.set):
        if not board.is_board:
            raise Failure("whole models run only on the boards")
        words = [f"threads={board.threads}", *options.switches]
        span, output = models.program(board, models.folder(options.model, options.zoo), words).warm_call()
        print(f"{board.name}: {board.milliseconds(span.cycles):.2f} ms")
        print(profile.report(board, span, options.top or 5), *output.splitlines()[1:], sep="\n")


def write_tables(options: Namespace) -> None:
    """rewrite the generated tables from the committed figures; measure nothing"""
    tables.publish()


def peers(options: Namespace) -> None:
    """measure whole models in other engines, where their table lacks them"""
    folder = options.peers.resolve()
    if options.exported:
        engines.measure_exported(options.models, folder, options.zoo, options.again)
    else:
        cases = _cases(options, engines.possible(options.on))
        engines.measure(cases, options.engine.split(","), folder, options.zoo, options.again)


def measure_baselines(options: Namespace) -> None:
    """measure the layers that XNNPACK's table lacks, or count the originals' instructions"""
    chosen = machines.named(options.on)
    ask = Runner(chosen[:1]).ask
    named = layers.select(ask, options.layers or ["ports/"], options.words)
    if options.element:
        named = layers.in_elements(ask, named, layers.elements(options.element))
    if options.originals:
        baselines.measure_originals(named, chosen, options.originals.resolve())
        return
    keys = [key for layer in named if (key := layer.peer_key)] if options.layers else []
    if options.layers and not keys:
        raise Failure("XNNPACK's driver takes none of these layers")
    baselines.measure_xnnpack(keys, chosen, options.peers.resolve(), options.again)


def program(options: Namespace) -> None:
    """profile any Arm program that calls getppid before, between and after two calls"""
    path = options.path.resolve()
    find(path)
    for variable in options.environment:
        if "=" not in variable or "," in variable:
            raise Failure(f"-E needs NAME=VALUE, and QEMU takes no comma in it: {variable}")
    sysroot = options.sysroot and options.sysroot.resolve()
    for machine in machines.named(options.on, options.set):
        call, _ = Program(machine, path, options.arguments, sysroot, options.environment).warm_call()
        print(f"{machine.name}\n{profile.report(machine, call, options.top or 5)}", end="\n\n")


def validate(options: Namespace) -> None:
    """hold the simulator against published timings of the boards"""
    boards = [machine for machine in machines.named(options.on, options.set) if machine.is_board]
    validation.validate(boards, options.all)
