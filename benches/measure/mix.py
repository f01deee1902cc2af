"""Which kernels ran: the instructions that tell them apart."""

import functools
import struct
from collections import Counter
from pathlib import Path

from .qemu import Profile

# A mask and a value for each form.
KINDS = {
    "fmla.s": [(0xBF60FC00, 0x0E20CC00), (0xBFC0B400, 0x0F801000)],
    "fmla.h": [(0xBF60FC00, 0x0E400C00), (0xBFC0B400, 0x0F001000)],
    "dot": [(0x9FE0FC00, 0x0E809400), (0x9FC0F400, 0x0F80E000)],
    "mmla": [(0xDFE0F400, 0x4E80A400)],
    "mlal": [(0x9F20BC00, 0x0E208000), (0x9F00F400, 0x0F002000), (0x9F00F400, 0x0F00A000)],
    "ins": [(0xFFEFFC00, 0x4E081C00), (0xFFEFFC00, 0x4E181C00), (0xFFFFFC00, 0x9EAF0000)],
}


@functools.cache
def _bytes(file: str) -> bytes:
    return Path(file).read_bytes()


@functools.cache
def _kind(word: int) -> str:
    found = (name for name, forms in KINDS.items() if any(word & m == v for m, v in forms))
    return next(found, "other")


def instructions(profile: Profile) -> str:
    """Millions of each kind. `ins` fills half a vector, as only kernels for the A53 and A55 do."""
    counts: Counter[str] = Counter()
    for block, cost in profile.items():
        if block.file:
            for word in struct.unpack_from(f"<{block.length}I", _bytes(block.file), block.offset):
                counts[_kind(word)] += cost.runs
    return " ".join(f"{name}={counts[name] / 1e6:.1f}" for name in KINDS if counts[name] > 2e5)
