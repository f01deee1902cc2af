"""Reads `layers.txt`, whose header gives the format."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .system import BENCHES, Failure

NETWORKS = ("resnet18", "mobilenetv2", "mobilenetv3", "squeezenet", "odd")
OPS = ("conv", "dw", "max", "avg", "global", "global-max")


@dataclass(frozen=True)
class Layer:
    """One line of the list."""

    name: str
    op: str
    channels: int
    height: int
    width: int
    out_channels: int
    kernel: int
    stride: int
    pad: int
    words: tuple[str, ...]
    originals: tuple[str, ...]

    @staticmethod
    def parse(line: str) -> "Layer":
        head, *originals = (part.strip() for part in line.split("|"))
        fields = head.split()
        numbers = [int(field) for field in fields[2:9] if field.isdecimal()]
        if len(numbers) != 7 or fields[1] not in OPS:
            raise Failure(
                f"expected OP C H W OC KERNEL STRIDE PAD [WORD]... (see benches/layers.txt): {line}"
            )
        c, h, w, oc, k, stride, pad = numbers
        words = tuple(fields[9:])
        return Layer(fields[0], fields[1], c, h, w, oc, k, stride, pad, words, tuple(originals))

    @property
    def group(self) -> str:
        return self.name.partition("/")[0]

    @property
    def convolves(self) -> bool:
        return self.op in ("conv", "dw")

    @property
    def problem(self) -> str:
        """The operator and its sizes, as the peers' drivers take them."""
        return (
            f"{self.op} {self.channels} {self.height} {self.width} {self.out_channels} "
            f"{self.kernel} {self.stride} {self.pad}"
        )

    @property
    def spec(self) -> str:
        """The line without its name and originals."""
        return " ".join((self.problem, *self.words))

    @property
    def outputs(self) -> int:
        """The length of the output in floor mode."""
        if self.op.startswith("global"):
            return self.channels
        reach = (self.kernel - 1) * self.number("dilation") + 1 - 2 * self.pad
        rows, columns = ((size - reach) // self.stride + 1 for size in (self.height, self.width))
        return self.out_channels * rows * columns

    @property
    def operations(self) -> int:
        """The multiply-adds of a direct convolution, or the taps of a pooling."""
        if self.op.startswith("global"):
            return self.channels * self.height * self.width
        depth = self.channels // self.number("groups") if self.op == "conv" else 1
        return self.outputs * depth * self.kernel**2

    def number(self, key: str) -> int:
        """The value of a `key=N` word, or 1."""
        values = [word.partition("=")[2] for word in self.words if word.startswith(f"{key}=")]
        return int(values[-1]) if values else 1

    def adding(self, *words: str) -> "Layer":
        """The layer with more words, which override the earlier ones."""
        return replace(self, words=self.words + words)

    def as_compared(self) -> "Layer":
        """A network's convolution takes FastMath, and ReLU because the peers' drivers do."""
        if self.group in NETWORKS and self.convolves:
            return replace(self, words=("relu", "FastMath", f"times={self.number('times')}"))
        return self


def load(groups: Sequence[str] = (), containing: str = "") -> list[Layer]:
    """The layers of some groups, or of all, whose names contain a string."""
    lines = (BENCHES / "layers.txt").read_text().splitlines()
    layers = [Layer.parse(line) for line in lines if line and not line.startswith("#")]
    chosen = [
        layer
        for layer in layers
        if (not groups or layer.group in groups) and containing in layer.name
    ]
    if not chosen:
        among = f" among {', '.join(groups)}" if groups else ""
        raise Failure(f"no layer's name{among} contains {containing!r} (see benches/layers.txt)")
    return chosen
