"""The `[encoder]` of type "sensors": each integer measurement becomes the number of its level."""

import math
from functools import cached_property
from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from neurochip.chip_spec.base import Name, Section, refuse, whole
from neurochip.chip_spec.encoder.base import EncoderSpec, encoder_kind
from neurochip.chip_spec.stage import Feed, Kind

MAX_SENSORS = 128
MAX_EDGES = 255
MAX_SAMPLE_BITS = 16

Amount = Annotated[float, Field(strict=True, ge=-1e30, le=1e30)]
"""In the plant's own units."""


class Sensor(Section):
    """One measurement, and how its samples become levels."""

    name: Name
    """The measurement that it reads."""
    range: tuple[Amount, ...] = Field(min_length=2, max_length=2)
    """The lowest and the highest value. For a converter, its full scale."""
    edges: tuple[Amount, ...] = Field(default=(), max_length=MAX_EDGES)
    """Rising values in the plant's units: the samples then divide `range` evenly, and a level lies
    between two edges. Without them the measurement is a whole number, and sample and level count
    from the start of `range`."""

    @model_validator(mode="after")
    def _rises(self) -> Self:
        low, high = self.range
        if high - low < 1e-30:
            raise refuse("range", self.range, "must be [low, high], with low below high")
        if not self.edges and (low % 1 or high % 1):
            raise refuse("edges", None, "is required, unless range is of whole numbers")
        if self.edges and any(a >= b for a, b in pairwise([low, *self.edges, high])):
            raise refuse("edges", self.edges, "must rise, and lie inside range")
        return self

    @property
    def levels(self) -> int:
        return len(self.edges) + 1 if self.edges else int(self.range[1] - self.range[0]) + 1

    def start_of(self, level: int) -> float:
        """The least measurement of a level above 0."""
        return self.edges[level - 1] if self.edges else self.range[0] + level

    def conversion(self, bits: int) -> tuple[float, float]:
        """The zero and the gain: a sample is (measurement - zero) * gain, rounded down."""
        low, high = self.range
        return (low, (1 << bits) / (high - low)) if self.edges else (low, 1.0)


class SensorsSpec(EncoderSpec):
    """Gives a forming controller the level of each measurement."""

    kind: ClassVar[Kind] = encoder_kind("sensors", "Sensors")

    type: Literal["sensors"]
    sample_bits: Annotated[int, whole(1, MAX_SAMPLE_BITS)] = 12
    """The unsigned width of every sample."""
    sensors: tuple[Sensor, ...] = Field(min_length=1, max_length=MAX_SENSORS)
    """The measurements."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        for index, sensor in enumerate(self.sensors):
            if sensor.name in self.names[:index]:
                raise refuse(f"sensors[{index}].name", sensor.name, "is used twice")
            if sensor.levels > 1 << self.sample_bits:
                allowed = f"has {sensor.levels:,} levels, more than sample_bits can tell apart"
                raise refuse(f"sensors[{index}]", None, allowed)
        return self

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(sensor.name for sensor in self.sensors)

    @cached_property
    def thresholds(self) -> list[list[int]]:
        """For each sensor, the sample of each of its edges."""
        top, found = (1 << self.sample_bits) - 1, []
        for sensor in self.sensors:
            zero, gain = sensor.conversion(self.sample_bits)
            found.append([min(math.floor((edge - zero) * gain), top) for edge in sensor.edges])
        return found

    def gives(self) -> Feed:
        return Feed(self.names, levels=tuple(sensor.levels for sensor in self.sensors))
