"""Layers, as the runner describes them: it alone reads their syntax."""

import json
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .system import BENCHES, Failure

# The word that puts a line in each element type. XNNPACK's int8 is signed.
ELEMENTS = {"f32": "f32", "int8": "i8", "f16": "f16"}

CONVOLUTIONS = ("conv", "deconv")

Ask = Callable[..., str]  # a runner's output for some arguments


@dataclass(frozen=True)
class Layer:
    name: str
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
    operations: int

    @property
    def multiply_adds(self) -> int:
        return self.operations if self.op in CONVOLUTIONS else 0

    @property
    def peer_key(self) -> str | None:
        """The layer as XNNPACK's driver takes it, if that takes its sizes."""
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


def _lines(part: str) -> list[str]:
    lines = (BENCHES / "layers.txt").read_text().splitlines()
    return [line for line in lines if line[:1].isalpha() and part in line.partition(" ")[0]]


def written(part: str) -> dict[str, str]:
    """The problems of the layers whose names contain `part`, as the list has them."""
    fields = (line.partition(" |")[0].split(maxsplit=2) for line in _lines(part))
    return {name: problem for name, _, problem in fields}


def listed(ask: Ask, part: str = "") -> list[Layer]:
    """The layers whose names contain `part`. An older runner may not read the others."""
    with tempfile.NamedTemporaryFile("w") as file:
        file.writelines(f"{line}\n" for line in _lines(part))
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
    return _changed(ask, list(chosen.values()), words)


def _changed(ask: Ask, layers: Sequence[Layer], words: str) -> list[Layer]:
    changed = described(ask, [f"{layer.line} {words}" for layer in layers])
    return [
        replace(new, name=old.name, originals=old.originals)
        for old, new in zip(layers, changed, strict=True)
    ]


def elements(names: str) -> list[str]:
    """The element types of a list with commas, or all for an empty one."""
    chosen = names.split(",") if names else list(ELEMENTS)
    if unknown := [name for name in chosen if name not in ELEMENTS]:
        raise Failure(f"no element type {unknown[0]!r}: there are {', '.join(ELEMENTS)}")
    return chosen


def in_elements(ask: Ask, layers: Sequence[Layer], wanted: Sequence[str]) -> list[Layer]:
    """The layers that are of a wanted type, and those of f32 in each other wanted type."""
    floats = [layer for layer in layers if layer.element == "f32" and not layer.originals]
    found = [layer for layer in layers if layer.element in wanted]
    for element in (element for element in wanted if element != "f32"):
        changed = _changed(ask, floats, ELEMENTS[element])
        found += [replace(layer, name=f"{layer.name} {element}") for layer in changed]
    return found
