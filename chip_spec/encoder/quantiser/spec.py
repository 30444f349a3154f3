"""The `[encoder]` of type "quantiser", and the edges of its bins."""

import math
from fractions import Fraction
from functools import cached_property
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from neurochip.chip_spec.base import Name, refuse, whole
from neurochip.chip_spec.encoder.base import EncoderSpec, encoder_kind
from neurochip.chip_spec.stage import Feed, Kind

COUNTS_A_BIN = 16
"""Without a `scale`, the host makes a bin this many counts wide."""

_Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]


class QuantiserSpec(EncoderSpec):
    """Turns a number into a symbol for an automaton: that of its bin."""

    kind: ClassVar[Kind] = encoder_kind("quantiser", "Quantiser")
    wiring_only: ClassVar[set[str]] = {"column"}

    type: Literal["quantiser"]
    column: Name | None = None
    """The column that `watch` reads."""
    low: _Number
    """The bottom of the usual range, in the readings' own unit."""
    high: _Number
    """The top of the usual range."""
    bins: Annotated[int, whole(1, 256)] = 13
    """Equal bins in that range."""
    outer: Annotated[int, whole(1, 20)] = 9
    """Bins on each side of it, each twice as wide as the one before. The last has no end, so every
    number has a symbol."""
    scale: Annotated[_Number, Field(gt=0)] | None = None
    """The chip's `sample` is the reading times this; 1 for an ADC's counts. By default the host
    puts `low` at 0 and makes a bin 16 counts wide."""
    bits: Annotated[int, whole(2, 32)] | None = None
    """The signed width of `sample`. It goes with `scale`."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if not (self.low < self.high and math.isfinite(self.high - self.low)):
            raise refuse("high", self.high, f"must be above low, {self.low}, by a finite amount")
        if (self.scale is None) != (self.bits is None):
            missing = "scale" if self.scale is None else "bits"
            raise refuse(missing, None, "scale and bits go together, as in scale = 1, bits = 16")
        least, most = self.sample_range
        if not least <= self._in_counts(0) < self._in_counts(self.bins) <= most:
            allowed = f"holds samples from {least:,} to {most:,}, not low and high times scale"
            raise refuse("bits", self.bits, allowed)
        return self

    @property
    def symbols(self) -> int:
        return self.bins + 2 * self.outer

    @property
    def sample_bits(self) -> int:
        """Of a sample in two's complement."""
        return self.bits or (COUNTS_A_BIN * (self.bins + 2**self.outer)).bit_length() + 1

    @property
    def sample_range(self) -> tuple[int, int]:
        return -(1 << self.sample_bits - 1), (1 << self.sample_bits - 1) - 1

    @cached_property
    def edges(self) -> tuple[int, ...]:
        """The least sample of each symbol but the first. `high` is in the last of the equal bins.

        A bin that no sample falls in has the edge of the next, or one past the greatest sample.
        """
        beyond = [2**k - 1 for k in range(self.outer)]
        below = [-bins for bins in reversed(beyond)] + list(range(1, self.bins))
        edges = [math.ceil(self._in_counts(place)) for place in below]
        edges += [math.floor(self._in_counts(self.bins + bins)) + 1 for bins in beyond]
        least, most = self.sample_range
        return tuple(min(max(edge, least), most + 1) for edge in edges)

    def _in_counts(self, place: int) -> Fraction:
        """The reading that is `place` bins above `low`, as a sample. Decimals count as written."""
        if self.scale is None:
            return Fraction(place * COUNTS_A_BIN)
        low, high, scale = (Fraction(str(number)) for number in (self.low, self.high, self.scale))
        return (low + (high - low) * place / self.bins) * scale

    def gives(self) -> Feed:
        return Feed(tuple(map(str, range(self.symbols))), symbolic=True)
