"""The `[encoder]` table of type "levels"."""

import math
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, field_validator, model_validator

from neurochip.chip_spec.base import Name, Real, Section, refuse, suggest, whole
from neurochip.chip_spec.encoder.base import EncoderSpec, encoder_kind
from neurochip.chip_spec.network.inputs import MAX_INPUTS
from neurochip.chip_spec.stage import Feed, Kind

MAX_CHANNELS = 1_024
MAX_COLUMNS = 65_536
MAX_LAG = 64
MAX_REST = 8_192


class Channel(Section):
    """One measurement. Its thresholds are in the data's own units."""

    column: Name
    """Its name in the data."""
    range: tuple[Real, ...] | None = Field(default=None, min_length=2, max_length=2)
    """The measurements that stand for the lowest and the highest sample. By default 0 and 2^`bits`
    − 1."""
    levels: tuple[Real, ...] = Field(default=(), max_length=256)
    """Rising thresholds on the value."""
    slopes: tuple[Annotated[tuple[Real, ...], Field(max_length=256)], ...] = ()
    """For each of `lags`, rising thresholds on the change."""

    @field_validator("column", mode="before")
    @classmethod
    def _may_be_a_number(cls, column: Any) -> Any:
        return str(column) if type(column) is int else column

    @model_validator(mode="after")
    def _rise(self) -> Self:
        lists = {"range": self.range or (), "levels": self.levels}
        lists |= {f"slopes[{index}]": slopes for index, slopes in enumerate(self.slopes)}
        for key, values in lists.items():
            if any(low >= high for low, high in pairwise(values)):
                raise refuse(key, values, "must rise from each entry to the next")
        if self.range and not 1e-300 < self.range[1] - self.range[0] < 1e300:
            raise refuse("range", self.range, "is too wide or too narrow to scale by")
        if not (self.levels or any(self.slopes)):
            raise refuse("", None, "needs levels or slopes")
        return self


class Comparison(NamedTuple):
    """One pulse: a channel's value, or its change over `lag` ticks, is at least `code`."""

    name: str
    channel: int
    lag: int
    code: int


class LevelsSpec(EncoderSpec):
    """Thresholds on several measurements and on their slopes."""

    kind: ClassVar[Kind] = encoder_kind("levels", "Levels")
    wiring_only: ClassVar[set[str]] = {"columns", "rest"}

    type: Literal["levels"]
    channels: tuple[Channel, ...] = Field(min_length=1, max_length=MAX_CHANNELS)
    """The measurements. They may make 16,384 pulses in all."""
    columns: tuple[Name, ...] | None = Field(default=None, max_length=MAX_COLUMNS)
    """All the columns that the data has, where the chip uses only some; a number n stands for 0 to
    n − 1. By default those of the channels."""
    bits: Annotated[int, whole(2, 24)] = 10
    """The width of a sample."""
    smoothing: Annotated[int, whole(0, 12)] = 0
    """Takes a running mean over about 2^`smoothing` samples."""
    every: Annotated[int, whole(1, 65_536)] = 1
    """Samples in a tick."""
    lags: tuple[Annotated[int, whole(1, MAX_LAG)], ...] = Field(default=(1,), max_length=8)
    """Slopes are changes over these numbers of ticks."""
    parts: Annotated[int, whole(1, 256)] = 1
    """Spans of time that a classifier tells apart. The last has all the rest of an example."""
    span: Annotated[int, whole(1, 65_536)] | None = None
    """The ticks in each part. It is needed where there are several."""
    rest: Annotated[int, whole(0, MAX_REST)] = 0
    """Quiet words with which the host closes an example. For a classifier it sends at least the
    network's longest delay, so that no answer depends on the example before; whatever drives the
    ports must do the same."""

    @field_validator("columns", mode="before")
    @classmethod
    def _may_be_a_count(cls, columns: Any) -> Any:
        if not isinstance(columns, int) or isinstance(columns, bool):
            return columns
        if not 1 <= columns <= MAX_COLUMNS:
            raise ValueError(f"must be a list of names, or a number from 1 to {MAX_COLUMNS:,}")
        return [str(number) for number in range(columns)]

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.parts > 1 and self.span is None:
            raise refuse("span", None, "is required with parts: the ticks in each but the last")
        if any(low >= high for low, high in pairwise(self.lags)):
            raise refuse("lags", self.lags, "must rise from each entry to the next")
        if self.columns and len(set(self.columns)) < len(self.columns):
            raise refuse("columns", self.columns, "must all differ")
        unused = set(self.data_columns)
        for index, channel in enumerate(self.channels):
            key = f"channels[{index}]"
            if channel.column not in unused:
                hint = suggest(channel.column, sorted(unused)) if unused else "none is left"
                raise refuse(f"{key}.column", channel.column, f"must be a column, once; {hint}")
            unused.remove(channel.column)
            if channel.slopes and len(channel.slopes) != len(self.lags):
                problem = f"must have a list for each of the {len(self.lags)} lags"
                raise refuse(f"{key}.slopes", channel.slopes, problem)
        for _, index, lag, code in self.comparisons:
            if not -self.top * bool(lag) < code <= self.top:
                low, high = self.range_of(self.channels[index])
                problem = f"has a threshold that is always or never met from {low:g} to {high:g}"
                raise refuse(f"channels[{index}].{'slopes' if lag else 'levels'}", None, problem)
        if (pulses := len(self.comparisons)) > MAX_INPUTS:
            raise refuse("channels", None, f"make {pulses:,} pulses; the limit is {MAX_INPUTS:,}")
        return self

    def gives(self) -> Feed:
        return Feed(tuple(pulse.name for pulse in self.comparisons), parts=self.parts)

    @property
    def top(self) -> int:
        """The highest sample."""
        return (1 << self.bits) - 1

    @property
    def data_columns(self) -> tuple[str, ...]:
        """All that an example has, in order. The chip may use only some."""
        return self.columns or tuple(channel.column for channel in self.channels)

    def range_of(self, channel: Channel) -> tuple[float, float]:
        """The measurements that stand for the samples 0 and `top`."""
        low, high = channel.range or (0, self.top)
        return low, high

    @cached_property
    def comparisons(self) -> tuple[Comparison, ...]:
        """Channel after channel: its levels, with a lag of 0, and then its slopes for each lag."""
        found = []
        for index, channel in enumerate(self.channels):
            # In decimal fractions, so that a threshold that is written on a step falls on it.
            low, high = (Fraction(str(bound)) for bound in self.range_of(channel))
            for lag, values in (0, channel.levels), *zip(self.lags, channel.slopes, strict=False):
                stem = f"{channel.column}.slope{lag}" if lag else f"{channel.column}.level"
                for place, value in enumerate(values):
                    steps = (Fraction(str(value)) - (0 if lag else low)) * self.top / (high - low)
                    found.append(Comparison(f"{stem}.{place}", index, lag, math.ceil(steps)))
        return tuple(found)

    @cached_property
    def depths(self) -> tuple[int, ...]:
        """How many ticks each channel remembers."""
        depths = [1] * len(self.channels)
        for _, channel, lag, _ in self.comparisons:
            depths[channel] = max(depths[channel], lag)
        return tuple(depths)
