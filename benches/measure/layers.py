"""Layers, as the runner describes them: it alone reads their syntax."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .system import BENCHES, Failure

NETWORKS = {
    "mobilenetv2": "MobileNetV2",
    "mobilenetv3": "MobileNetV3-Large",
    "squeezenet": "SqueezeNet 1.1",
    "resnet18": "ResNet-18",
}

CONVOLUTIONS = ("conv", "deconv")

Ask = Callable[..., str]  # a runner's output for some arguments


@dataclass(frozen=True)
class Layer:
    name: str
    times: int
    originals: list[str]
    line: str
    fast_line: str  # under FastMath, if the operator has that
    op: str
    algorithm: str
    element: str
    input: list[int]
    output: list[int]
    is_global: bool
    groups: int
    kernel: list[int]
    stride: list[int]
    dilation: list[int]
    padding: list[int]
    activation: str
    operations: int

    @property
    def group(self) -> str:
        return self.name.partition("/")[0]

    @property
    def multiply_adds(self) -> int:
        return self.operations if self.op in CONVOLUTIONS else 0

    @property
    def peer_key(self) -> str | None:
        """The layer as the peers' drivers take it, if they take its sizes."""
        (batch, channels, height, width), op = self.input, self.op
        if op not in (*CONVOLUTIONS, "max", "avg"):
            return None
        kernel = [height, width] if self.is_global else self.kernel
        if self.is_global:
            op = "global" if op == "avg" else ""
        elif self.groups > 1:
            op = "dw" if op == "conv" and self.groups == channels == self.output[1] else ""
        square = all(len(set(sizes)) == 1 for sizes in (kernel, self.stride, self.padding))
        if not (op and square and batch == 1 and self.dilation == [1, 1]):
            return None
        sizes = channels, height, width, self.output[1], kernel[0], self.stride[0], self.padding[0]
        return " ".join([op, *map(str, sizes), self.element])


def _read(answer: str) -> list[Layer]:
    return [Layer(**json.loads(line)) for line in answer.splitlines()]


def listed(ask: Ask, part: str = "") -> list[Layer]:
    """The layers whose names contain `part`. An older runner may not read the others."""
    lines = (BENCHES / "layers.txt").read_text().splitlines()
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{line}\n" for line in lines if part in line.partition(" ")[0])
        file.flush()
        return _read(ask("list", file.name))


def described(ask: Ask, lines: Sequence[str]) -> list[Layer]:
    return _read(ask("describe", *lines))


def select(ask: Ask, wishes: Sequence[str], words: str = "") -> list[Layer]:
    """For each wish, the problem that it is or the listed layers whose names contain it."""
    chosen: dict[str, Layer] = {}
    for wish in wishes:
        found = described(ask, [wish]) if ":" in wish else listed(ask, wish)
        if not found:
            raise Failure(f"no layer's name contains {wish!r} (see benches/layers.txt)")
        chosen |= {layer.name: layer for layer in found}
    changed = described(ask, [f"{layer.line} {words}" for layer in chosen.values()])
    return [
        replace(new, name=old.name, times=old.times, originals=old.originals)
        for old, new in zip(chosen.values(), changed, strict=True)
    ]
