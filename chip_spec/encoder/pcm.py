"""What the encoders of sound share: their word, and constants that need no multiplier."""

import math
from abc import abstractmethod
from typing import Annotated, ClassVar

from neurochip.chip_spec.base import whole
from neurochip.chip_spec.encoder.base import EncoderSpec
from neurochip.chip_spec.words import Field, Layout

SAMPLE_BITS = 16
FULL_SCALE = 1 << SAMPLE_BITS - 1
HIGHEST_SHARE = 0.45
"""Of the sample rate: the highest frequency that a filter may have."""

WORD = Layout(
    sample=Field(SAMPLE_BITS, "One sample of PCM sound", signed=True),
    pause=Field(1, "In place of the sample: start afresh, and give a tick with no pulse"),
    end=Field(1, "Ends an example, and is a pause as well"),
    learn=Field(1, "1 lets later stages learn"),
)

Coefficient = tuple[tuple[int, int], ...]
"""A constant as a sum of terms (sign, shift), each of which stands for sign / 2**shift."""


class PcmSpec(EncoderSpec):
    """An encoder that takes sound at `rate` samples a second."""

    tail: Annotated[int, whole(1, 8192)] = 1
    """The pauses that the host puts after a recording. The last can be an example's `end`."""

    wiring_only: ClassVar[set[str]] = {"tail"}

    @property
    @abstractmethod
    def rate(self) -> int: ...

    @property
    @abstractmethod
    def tick_samples(self) -> int: ...

    @property
    @abstractmethod
    def lowest_hz(self) -> float: ...


def coefficient(value: float, terms: int, finest: int = 40) -> Coefficient:
    """`value`, which is below 1.5, as up to `terms` powers of two, each the nearest to the rest."""
    found: list[tuple[int, int]] = []
    while len(found) < terms and abs(value) >= 0.75 / (1 << finest):
        fraction, exponent = math.frexp(abs(value))
        sign, shift = (1 if value > 0 else -1), (fraction < 0.75) - exponent
        found.append((sign, shift))
        value -= sign / (1 << shift)
    return tuple(found)


def value_of(constant: Coefficient) -> float:
    return sum(sign / (1 << shift) for sign, shift in constant)


def unsigned(value: int, bits: int) -> int:
    """The row of a store that holds a signed value."""
    return value & (1 << bits) - 1


def signed(row: int, bits: int) -> int:
    """The value in the low `bits` of a row."""
    half = 1 << bits - 1
    return unsigned(row + half, bits) - half
