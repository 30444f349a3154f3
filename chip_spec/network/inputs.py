"""A network's inputs, and the encoders that turn real signals into their pulses."""

import math
from functools import cached_property
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from neurochip.chip_spec.base import Name, Real, Section, refuse, whole

MAX_INPUTS = 16_384


class Sound(Section):
    """Zero crossings of a sound, after a band-pass filter and with hysteresis."""

    rising: Name = "crossing"
    """The input that pulses at upward crossings."""
    falling: Name | None = None
    """The input that pulses at downward crossings. By default there is none."""
    tick_rate: Annotated[int, whole(1, 1_000_000)] = 16_000
    """Ticks a second, whatever a file's sample rate."""
    band_hz: tuple[Real, ...] = Field(default=(50.0, 4000.0), min_length=2, max_length=2)
    """The filter's corners, low and high: second order below, fourth order above."""
    hysteresis: Real = Field(default=0.3, ge=0, le=1)
    """Between crossings the signal must exceed this share of its mean magnitude over 10 ms."""
    silence: Real = Field(default=0.0005, ge=0, le=1)
    """Between crossings the signal must also exceed this share of full scale."""

    @model_validator(mode="after")
    def _is_a_band(self) -> Self:
        if not 0 < self.band_hz[0] < self.band_hz[1]:
            raise refuse("band_hz", self.band_hz, "must be [low, high] with 0 < low < high")
        return self


class Level(Section):
    """Inputs that pulse while a column of measurements is in a range, or as it enters one."""

    column: Name
    """The column of the CSV file or data frame."""
    name: Name | None = None
    """The input's name. By default the column's."""
    at_least: Real | None = None
    """The lowest value at which the input pulses. Give this, `below` or both; or else `edges`."""
    below: Real | None = None
    """The input pulses only below this value."""
    edges: tuple[Real, ...] | None = Field(default=None, min_length=1, max_length=MAX_INPUTS)
    """Rising thresholds. n of them make the inputs `NAME.0` to `NAME.n`, of which one is on. In a
    template, `NAME` stands for them all."""
    pulse: Literal["while", "entering"] = "while"
    """`"entering"` pulses only in the first row within the range."""

    @model_validator(mode="after")
    def _bounds_rise(self) -> Self:
        if (self.edges is None) == (self.at_least is None and self.below is None):
            raise refuse("", None, "needs either edges, or at_least or below or both")
        if any(low >= high for low, high in self.ranges.values()):
            if self.edges:
                raise refuse("edges", self.edges, "must rise from each entry to the next")
            raise refuse("below", self.below, f"must exceed at_least ({self.at_least})")
        return self

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """Each input, with the least value that it takes and the least that is too high."""
        name = self.name or self.column
        if self.edges:
            bounds = pairwise((-math.inf, *self.edges, math.inf))
            return {f"{name}.{index}": pair for index, pair in enumerate(bounds)}
        low = -math.inf if self.at_least is None else self.at_least
        return {name: (low, math.inf if self.below is None else self.below)}


class InputSpec(Section):
    """The part of `[network]` that says how a file becomes pulses."""

    sound: Sound | None = None
    """Turns sound into pulses, on the host. A network with one input takes sound even without this
    table."""
    levels: tuple[Level, ...] = Field(default=(), max_length=MAX_INPUTS)
    """Turn columns of measurements into pulses, on the host."""
    time_column: Name | Literal[False] | None = None
    """The column that puts a table's rows in order, or `false` to take them as they stand. By
    default one with a usual name, such as `time` or `date`."""
    tick_length: Real | None = Field(default=None, gt=0)
    """A tick's length in the unit of the time column, or of an event array's `t`; in seconds for
    dates and clock times. By default a row is a tick, as is one unit of `t`."""
    sensor_size: tuple[Annotated[int, whole(1, MAX_INPUTS)], ...] | None = Field(
        default=None, min_length=3, max_length=3
    )
    """Width, height and polarities of the sensor that event arrays come from, as in `[34, 34, 2]`.
    Their product is the number of inputs. By default `[inputs, 1, 1]`."""
    inputs: tuple[Name, ...] = Field(
        default=(), validate_default=True, min_length=1, max_length=MAX_INPUTS
    )
    """The inputs' names, or a number n for `x0` to `x(n−1)`. Those of `levels` and `sound` follow
    them. After an `[encoder]`, leave it out."""

    @field_validator("inputs", mode="before")
    @classmethod
    def _with_encoded(cls, inputs: Any, info: ValidationInfo) -> Any:
        """A number stands for x0, x1 ..., and the encoders' inputs need not be listed."""
        if type(inputs) is int:
            if not 1 <= inputs <= MAX_INPUTS:
                raise ValueError(f"must be a list of names, or a number from 1 to {MAX_INPUTS:,}")
            inputs = [f"x{index}" for index in range(inputs)]
        if not isinstance(inputs, list | tuple):
            return inputs
        encoded = [name for level in info.data.get("levels", ()) for name in level.ranges]
        if sound := info.data.get("sound"):
            encoded += filter(None, (sound.rising, sound.falling))
        listed = {name for name in inputs if isinstance(name, str)}
        return [*inputs, *(name for name in encoded if name not in listed)]

    @model_validator(mode="after")
    def _inputs_differ(self) -> Self:
        twice = "is used twice; every input and neuron needs its own name"
        encoded: set[str] = set()
        for index, level in enumerate(self.levels):
            if not encoded.isdisjoint(level.ranges):
                raise refuse(f"levels[{index}].name", level.name or level.column, twice)
            encoded.update(level.ranges)
        for index, name in enumerate(self.inputs):
            if (later := self.input_index[name]) != index:
                raise refuse(f"inputs[{later}]", name, twice)
        return self

    @cached_property
    def input_index(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.inputs)}
