"""The subcommands of `benches/cost`."""

from argparse import Namespace
from collections.abc import Sequence

from . import baselines, chart, figures, layers, markdown, memory, ours, profile
from .compare import Comparison
from .layers import NETWORKS, Layer
from .system import Exited, Failure

ALLOWED_RISE = 0.02


def _arches(options: Namespace) -> list[str]:
    return [options.arch] if options.arch else list(ours.TARGETS)


def _compare(options: Namespace, chosen: Sequence[Layer], cycles: bool) -> Comparison:
    arches = _arches(options)
    if options.committed:
        return Comparison(figures.read(figures.OURS), arches)
    return Comparison(ours.measure(chosen, arches, cycles=cycles), arches)


def budget(options: Namespace) -> None:
    """the budget layers against the originals and the best peer (the default)"""
    chosen = layers.load(["budget"], options.filter)
    print(_compare(options, chosen, cycles=True).budget(chosen))


def networks(options: Namespace) -> None:
    """the layers of four networks and some odd ones, under FastMath, against the best peer"""
    chosen = layers.load(NETWORKS, options.filter)
    comparison = _compare(options, chosen, cycles=True)
    print(comparison.network_layers(chosen), comparison.networks(chosen), sep="\n\n")


def ports(options: Namespace) -> None:
    """the ported algorithms' instructions against the originals'"""
    chosen = layers.load(["ports"], options.filter)
    print(_compare(options, chosen, cycles=False).ports(chosen))


def _layer(words: Sequence[str]) -> Layer:
    """A listed layer with more words, or a line of the list without its name."""
    first, *more = " ".join(words).split() or [""]
    if first in layers.OPS:
        return Layer.parse(" ".join(["layer", *words]))
    found = layers.load(containing=first)
    exact = [layer for layer in found if first in (layer.name, layer.name.partition("/")[2])]
    if not exact and len(found) > 1:
        raise Failure(f"{first!r} could be {', '.join(layer.name for layer in found)}")
    return (exact or found)[0].as_compared().adding(*more)


def profile_layer(options: Namespace) -> None:
    """one layer's cost and hottest loops"""
    layer = _layer(options.layer)
    try:
        cost = profile.report(ours.program(options.arch, layer), options)
    except Exited as failure:
        if failure.status in (ours.MALFORMED, ours.REFUSED):
            raise Failure(f"{layer.spec}: {failure.errors.strip()}") from None
        raise
    kernel, scratch = ours.kernel_and_scratch(cost.output)
    print(f"\n{layer.spec}: {kernel}, {scratch:,} bytes of scratch")
    for rival in Comparison([], [options.arch]).rivals(layer, options.arch):
        cycles = f", modelled a76 {rival.a76:,}, a72 {rival.a72:,}" if rival.a76 else ""
        print(f"  {rival.program} {rival.variant}: {rival.instructions:,} instructions{cycles}")


def check(options: Namespace) -> None:
    """fail if a layer runs over 2% more instructions than its committed figure"""
    chosen, arches = layers.load(containing=options.filter), _arches(options)
    committed = {(f.arch, f.layer): f.instructions for f in figures.read(figures.OURS)}
    now = {(f.arch, f.layer): f.instructions for f in ours.measure(chosen, arches, cycles=False)}
    keys = [(arch, layer.name) for arch in arches for layer in chosen]
    faults, fallen = [], 0
    for key in keys:
        old, new, name = committed.get(key), now.get(key), " ".join(key)
        if new is None:
            faults.append(f"{name}: the library refuses it")
        elif old is None:
            faults.append(f"{name}: no committed figure")
        elif new > old * (1 + ALLOWED_RISE):
            faults.append(f"{name}: {old:,} to {new:,} instructions, {new / old - 1:+.1%}")
        else:
            fallen += new < old * (1 - ALLOWED_RISE)
    if faults:
        advice = "If this is intended, or the compiler changed, run benches/cost update."
        raise Failure("\n".join([f"{len(faults)} of {len(keys)} counts fail", *faults, advice]))
    print(f"None of {len(keys)} instruction counts rose by more than {ALLOWED_RISE:.0%}.")
    if fallen:
        print(f"{fallen} fell by more than that: benches/cost update records them.")


def update(options: Namespace) -> None:
    """rewrite the committed figures, and the tables and chart of docs/performance.md"""
    chosen, arches = layers.load(containing=options.filter), _arches(options)
    new = [] if options.committed else ours.measure(chosen, arches, cycles=True)
    replaced = {(a, layer.name) for a in arches for layer in chosen if not options.committed}
    listed = {layer.name for layer in layers.load()}
    old = figures.read(figures.OURS)
    merged = new + [f for f in old if f.layer in listed and (f.arch, f.layer) not in replaced]
    figures.write(figures.OURS, merged)

    comparison = Comparison(merged, list(ours.TARGETS))
    markdown.publish("budget", comparison.budget(layers.load(["budget"])))
    markdown.publish("networks", comparison.networks(layers.load(NETWORKS)))
    markdown.publish("ports", comparison.ports(layers.load(["ports"])))
    chart.draw(comparison, layers.load(["budget"]))
    print(f"Measured {len(new)} figures, and rewrote {markdown.PAGE}.")


def _sample(options: Namespace) -> list[Layer]:
    """The layers that the filter names, or else the budget layers."""
    return layers.load(containing=options.filter) if options.filter else layers.load(["budget"])


def _show(options: Namespace, section: str, text: str) -> None:
    print(text)
    if options.write:
        markdown.publish(section, text)


def scale(options: Namespace) -> None:
    """cost per output and scratch at ten times the pixels"""
    _show(options, "scale", memory.scaling(_sample(options), _arches(options)))


def cache(options: Namespace) -> None:
    """the host build's misses under cachegrind, with 32 KiB of L1 and 512 KiB of L2"""
    _show(options, "cache", memory.misses(_sample(options)))


def measure_baselines(options: Namespace) -> None:
    """build the peers, and measure those baselines that are not committed"""
    baselines.measure(
        layers.load(containing=options.filter),
        _arches(options),
        options.peers.resolve(),
        options.originals.resolve() if options.originals else None,
        again=options.again,
        verify=options.verify,
    )
