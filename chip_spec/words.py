"""Between named fields and the bits of a payload, held as rows of 32-bit lanes."""

from typing import Any

import numpy as np
from amaranth import Shape
from amaranth.lib import data
from numpy.typing import NDArray

from neurochip.chip_spec.engine import Words

Payloads = NDArray[np.uint32]
"""A row for each word, least significant lane first."""


def lanes(width: int) -> int:
    """How many 32-bit lanes hold `width` bits."""
    return max(1, -(-width // 32))


def to_payloads(layout: data.StructLayout, words: Words) -> Payloads:
    """Pack fields, which are integers of up to 63 bits or arrays of them."""
    count = len(words[next(iter(layout.members))])
    bits = np.zeros((count, 32 * lanes(layout.size)), np.uint8)
    for name, field in layout:
        element, length = _elements(field)
        values = np.asarray(words[str(name)]).reshape(count, length)
        for bit in range(element.width):
            plane = values if element.width == 1 else values.astype(np.int64) >> bit & 1
            bits[:, field.offset + bit : field.offset + field.width : element.width] = plane
    return np.packbits(bits, axis=1, bitorder="little").view("<u4")


def from_payloads(layout: data.StructLayout, payloads: Payloads) -> Words:
    """Unpack fields: a 1-D array for each integer, a 2-D one for each array."""
    octets = np.ascontiguousarray(payloads, "<u4").view(np.uint8)
    bits = np.unpackbits(octets, axis=1, bitorder="little")
    words = {}
    for name, field in layout:
        element, length = _elements(field)
        planes = bits[:, field.offset : field.offset + field.width]
        values: NDArray[Any] = planes
        if element != Shape(1):
            weights = 1 << np.arange(element.width)
            weights[-1:] *= -1 if element.signed else 1
            values = planes.reshape(len(bits), length, element.width) @ weights
        words[str(name)] = values if isinstance(field.shape, data.ArrayLayout) else values[:, 0]
    return words


def to_integers(payloads: Payloads) -> list[int]:
    """Each row as one integer."""
    return [int.from_bytes(row.tobytes(), "little") for row in payloads.astype("<u4")]


def from_integers(values: list[int], width: int) -> Payloads:
    """Each `width`-bit integer as one row."""
    octets = b"".join(value.to_bytes(4 * lanes(width), "little") for value in values)
    return np.frombuffer(octets, "<u4").reshape(len(values), lanes(width))


def _elements(field: data.Field) -> tuple[Shape, int]:
    if isinstance(field.shape, data.ArrayLayout):
        return Shape.cast(field.shape.elem_shape), field.shape.length
    return Shape.cast(field.shape), 1
