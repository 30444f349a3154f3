"""Grids over the sensors' levels. Every cell is a candidate image, and few get a place."""

import math
from typing import Annotated, NamedTuple, Self

from pydantic import Field, model_validator

from neurochip.chip_spec.base import Name, PowerOfTwo, Section, refuse, suggest, whole
from neurochip.chip_spec.stage import Feed
from neurochip.chip_spec.words import levels

MAX_CELL_BITS = 24
MAX_PLACES = 1 << 18
SPREAD = -13, -8, -3, 0, 2, 5, 7, 11
"""The left shifts of a key whose exclusive or scatters a grid's cells over its places."""


class Axis(NamedTuple):
    """A band is (level + offset) >> shift, held within `bits`. It is at `position` in a cell."""

    sensor: int
    offset: int
    shift: int
    bits: int
    position: int


class Region(NamedTuple):
    """A grid in numbers. Its places are the 2^`place_bits` rows from `first`."""

    axes: tuple[Axis, ...]
    first: int
    place_bits: int

    @property
    def cell_bits(self) -> int:
        return sum(axis.bits for axis in self.axes)


class Grid(Section):
    """Cuts some sensors' levels into equal bands. Each of its cells, up to 2²⁴, may become an
    image."""

    bands: dict[Name, Annotated[int, whole(2, 1 << 16), PowerOfTwo]] = Field(min_length=1)
    """For each of its sensors, a power of two. They divide the sensor's levels, counted up to a
    power of two."""
    offsets: dict[Name, Annotated[int, whole(-(1 << 15), 1 << 15)]] = Field(default={})
    """For a sensor: levels that are added to it first, fewer than a band has. The outer bands take
    what is left over."""
    places: Annotated[int, whole(1, MAX_PLACES), PowerOfTwo] | None = None
    """Room for images, which the cells share: a power of two. By default one for each cell."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in sorted(self.offsets.keys() - self.bands.keys()):
            raise refuse(f"offsets.{name}", None, f"is not in bands; {suggest(name, self.bands)}")
        if self.cells > 1 << MAX_CELL_BITS:
            raise refuse("bands", None, f"must multiply to at most {1 << MAX_CELL_BITS:,} cells")
        if self.rows > self.cells:
            raise refuse("places", self.places, f"must not exceed the grid's {self.cells:,} cells")
        return self

    @property
    def cells(self) -> int:
        return math.prod(self.bands.values())

    @property
    def rows(self) -> int:
        return self.places or self.cells

    def check(self, feed: Feed, key: str) -> None:
        counts = dict(zip(feed.names, feed.levels or (), strict=True))
        for name, bands in self.bands.items():
            if name not in counts:
                raise refuse(f"{key}.bands.{name}", None, f"is no sensor; {suggest(name, counts)}")
            if bands > (most := 1 << levels(counts[name])):
                raise refuse(f"{key}.bands.{name}", bands, f"must not exceed {most:,}")
            if abs(offset := self.offsets.get(name, 0)) >= (width := most // bands):
                allowed = f"must be smaller than a band, which is {width:,} levels"
                raise refuse(f"{key}.offsets.{name}", offset, allowed)

    def region(self, feed: Feed, first: int) -> Region:
        axes, position = [], 0
        for sensor, (name, count) in enumerate(zip(feed.names, feed.levels or (), strict=True)):
            if name in self.bands:
                bits, offset = levels(self.bands[name]), self.offsets.get(name, 0)
                axes.append(Axis(sensor, offset, levels(count) - bits, bits, position))
                position += bits
        return Region(tuple(axes), first, levels(self.rows))
