"""The fields of a word, and its bits as rows of 32-bit lanes."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.engine import Words

Payloads = NDArray[np.uint32]
"""A row for each word, least significant lane first."""


def levels(count: int) -> int:
    """The bits that number `count` things, and the depth of a binary tree over them."""
    return max(count - 1, 0).bit_length()


def lanes(width: int) -> int:
    """How many 32-bit lanes hold `width` bits."""
    return max(1, -(-width // 32))


@dataclass(frozen=True)
class Field:
    """An integer of `shape` bits or a nested layout; with `count`, an array of those."""

    shape: "int | Layout"
    note: str = ""
    signed: bool = False
    count: int | None = None

    @property
    def element_bits(self) -> int:
        return self.shape if isinstance(self.shape, int) else self.shape.size

    @property
    def length(self) -> int:
        return 1 if self.count is None else self.count

    @property
    def bits(self) -> int:
        return self.element_bits * self.length


class Layout(dict[str, Field]):
    """Fields from bit 0 up. A plain number stands for a field of that many bits."""

    def __init__(self, **fields: Field | int) -> None:
        super().__init__({k: Field(v) if isinstance(v, int) else v for k, v in fields.items()})
        self.offsets: dict[str, int] = {}
        self.size = 0
        for name, field in self.items():
            self.offsets[name] = self.size
            self.size += field.bits

    def placed(self) -> Iterator[tuple[str, Field, int]]:
        """Each field with its name and its lowest bit."""
        return ((name, field, self.offsets[name]) for name, field in self.items())

    def pack(self, **values: Any) -> int:
        """One word. An array is a list, a nested layout a dictionary, and what is left out is 0."""
        word = 0
        for name, value in values.items():
            field, offset = self[name], self.offsets[name]
            for element in value if field.count is not None else (value,):
                bits = element if isinstance(field.shape, int) else field.shape.pack(**element)
                word |= (int(bits) & (1 << field.element_bits) - 1) << offset
                offset += field.element_bits
        return word


def to_payloads(layout: Layout, words: Words) -> Payloads:
    """Pack fields, which are integers of up to 63 bits or arrays of them."""
    count = len(words[next(iter(layout))])
    bits = np.zeros((count, 32 * lanes(layout.size)), np.uint8)
    for name, field, low in layout.placed():
        values, width = np.asarray(words[name]).reshape(count, field.length), field.element_bits
        for bit in range(width):
            plane = values if width == 1 else values.astype(np.int64) >> bit & 1
            bits[:, low + bit : low + field.bits : width] = plane
    return np.packbits(bits, axis=1, bitorder="little").view("<u4")


def from_payloads(layout: Layout, payloads: Payloads) -> Words:
    """Unpack fields: a 1-D array for each integer, a 2-D one for each array."""
    octets = np.ascontiguousarray(payloads, "<u4").view(np.uint8)
    bits = np.unpackbits(octets, axis=1, bitorder="little")
    words = {}
    for name, field, low in layout.placed():
        values: NDArray[Any] = bits[:, low : low + field.bits]
        if field.element_bits != 1 or field.signed:
            weights = 1 << np.arange(field.element_bits)
            weights[-1:] *= -1 if field.signed else 1
            values = values.reshape(len(bits), field.length, field.element_bits) @ weights
        words[name] = values[:, 0] if field.count is None else values
    return words


def to_integers(payloads: Payloads) -> list[int]:
    """Each row as one integer."""
    return [int.from_bytes(row.tobytes(), "little") for row in payloads.astype("<u4")]


def from_integers(values: list[int], width: int) -> Payloads:
    """Each `width`-bit integer as one row."""
    octets = b"".join(value.to_bytes(4 * lanes(width), "little") for value in values)
    return np.frombuffer(octets, "<u4").reshape(len(values), lanes(width))
