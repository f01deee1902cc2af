"""Times neonconv, rten and onnxruntime in turn on the host."""

import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from . import layers, onnx_models
from .layers import Ask, Layer
from .markdown import table
from .onnx_models import Step
from .system import Failure, cargo_build, run

NETWORKS = {group: layers.NETWORKS[group] for group in ("resnet18", "mobilenetv2")}
WINDOW = 0.01  # seconds of calls for each contender in each round
OURS = {
    "Auto": ("Auto", "1"),
    "FastMath": ("FastMath", "1"),
    "Auto, 2 threads": ("Auto", "2"),
    "FastMath, 2 threads": ("FastMath", "2"),
}
# rten allocates its output in each call. With these, glibc keeps the pages between calls.
KEEP_PAGES = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(1 << 30)}

Times = dict[str, float]  # seconds, by contender
Contenders = dict[str, Callable[[], float | str]]  # each gives its least seconds


def _ask(timer: "subprocess.Popen[str]", *fields: object) -> str:
    assert timer.stdin and timer.stdout
    print(*fields, sep="\t", file=timer.stdin, flush=True)
    if answer := timer.stdout.readline().strip():
        return answer
    raise Failure(f"the timer failed on {' '.join(map(str, fields))}")


def _runner(*arguments: str) -> str:
    return run([cargo_build("runner", "release"), *arguments])


def _members(network: str) -> list[Layer]:
    return layers.select(_runner, [f"{network}/"])


def _steps(ask: Ask, network: str) -> list[Step]:
    steps = [step.split(maxsplit=3) for step in ask("steps", network).split("\t")]
    described = layers.described(_runner, [step[3] for step in steps])
    return [
        Step(source, target, None if residual == "-" else residual, layer)
        for (source, target, residual, _), layer in zip(steps, described, strict=True)
    ]


def _contenders(ask: Ask, subject: str, steps: Sequence[Step], path: Path) -> Contenders:
    onnx_models.write(path, steps)
    return {
        **{name: partial(ask, "neonconv", WINDOW, *how, subject) for name, how in OURS.items()},
        "rten": partial(ask, "rten", WINDOW, path),
        "onnxruntime": partial(onnx_models.Session(path).least, WINDOW),
    }


def _timer() -> "subprocess.Popen[str]":
    program = cargo_build("timer", "release")
    pipe, env = subprocess.PIPE, {**os.environ, **KEEP_PAGES}
    return subprocess.Popen([program], stdin=pipe, stdout=pipe, text=True, env=env)


def _in_turn(rounds: int, contenders: dict[str, Contenders]) -> dict[str, Times]:
    times: dict[str, Times] = {name: {} for name in contenders}
    for done in range(rounds):
        print(f"round {done + 1} of {rounds}", file=sys.stderr)
        for name, best in times.items():
            for contender, least in contenders[name].items():
                best[contender] = min(float(least()), best.get(contender, float("inf")))
    return times


def int8(rounds: int, each: bool) -> str:
    """Our int8 beside our f32 under Auto, for each network's sum of layers or for each layer."""
    floats = [layer for network in layers.NETWORKS for layer in _members(network)]
    pairs = list(zip(floats, layers.in_elements(_runner, floats, ["int8"]), strict=True))
    with _timer() as timer:
        ask = partial(_ask, timer, "neonconv", WINDOW, "Auto", 1)
        contenders: dict[str, Contenders] = {
            pair[0].name: {layer.element: partial(ask, layer.line) for layer in pair}
            for pair in pairs
        }
        times = _in_turn(rounds, contenders)
    sums = {
        title: {
            element: sum(times[x.name][element] * x.times for x in floats if x.group == network)
            for element in ("f32", "int8")
        }
        for network, title in layers.NETWORKS.items()
    }
    rows = [
        [name, *(f"{row[e] * 1000:.3f}" for e in row), f"{row['int8'] / row['f32']:.2f}"]
        for name, row in ((times if each else {}) | sums).items()
    ]
    header = ["Milliseconds, sum of layers", "f32", "int8", "int8 / f32"]
    return f"{table(header, rows)}\n\nOne thread of {cpu()}."


def measure(rounds: int) -> dict[str, Times]:
    """The least times of each layer and of each whole network, by name."""
    with tempfile.TemporaryDirectory() as folder, _timer() as timer:
        ask = partial(_ask, timer)
        subjects = {
            layer.name: (layer.line, [Step("in", "out", None, layer)])
            for network in NETWORKS
            for layer in _members(network)
        }
        subjects |= {network: (network, _steps(ask, network)) for network in NETWORKS}
        contenders = {
            name: _contenders(ask, subject, steps, Path(folder, f"{i}.onnx"))
            for i, (name, (subject, steps)) in enumerate(subjects.items())
        }
        return _in_turn(rounds, contenders)


def _table(rows: dict[str, Times]) -> str:
    alone = ["Auto", "FastMath", "rten", "onnxruntime"]
    ratios = {
        "FastMath / rten": ("FastMath", "rten"),
        "FastMath / onnxruntime": ("FastMath", "onnxruntime"),
        "2 threads, Auto": ("Auto", "Auto, 2 threads"),
        "2 threads, FastMath": ("FastMath", "FastMath, 2 threads"),
    }
    cells = [
        [
            name,
            *(f"{times[c] * 1000:.{3 if times[c] < 0.001 else 2}f}" for c in alone),
            *(f"{times[above] / times[below]:.2f}" for above, below in ratios.values()),
        ]
        for name, times in rows.items()
    ]
    return table(["Milliseconds", *alone, *ratios], cells)


def each_layer(times: dict[str, Times]) -> str:
    return _table({name: row for name, row in times.items() if name not in NETWORKS})


def summary(times: dict[str, Times]) -> str:
    rows = {}
    for network, title in NETWORKS.items():
        members = _members(network)
        rows[f"{title}, sum of layers"] = {
            contender: sum(times[m.name][contender] * m.times for m in members)
            for contender in times[network]
        }
        rows[f"{title}, whole"] = times[network]
    return (
        f"{_table(rows)}\n\n"
        "Times are on one thread; the last two columns are the speed-up from a second.\n"
        f"{cpu()}, {os.cpu_count()} logical CPUs; onnxruntime {onnx_models.VERSION}."
    )


def cpu() -> str:
    info = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return found[1] if found else platform.machine()
