"""The `[encoder]` table for a stream of pixels."""

from functools import cached_property
from itertools import pairwise
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from neurochip.chip_spec.base import refuse, whole
from neurochip.chip_spec.encoder.base import EncoderSpec, encoder_kind
from neurochip.chip_spec.stage import Feed, Kind

MAX_SIDE = 256
MAX_WINDOW = 32
MAX_REGIONS = 32
MAX_LEVELS = 15
PIXEL_BITS = 8
EDGES = "over_left", "under_left", "over_above", "under_above"
TINTS = "red", "green", "blue", "yellow"

Step = Annotated[int, whole(0, (1 << PIXEL_BITS) - 2)]
_Window = Annotated[int, whole(1, MAX_WINDOW)]
_Regions = Annotated[int, whole(1, MAX_REGIONS)]


class PixelsSpec(EncoderSpec):
    """Takes a picture a pixel at a time, row after row.

    A *plane* is one comparison, made at every pixel. The pulses are every plane at this pixel and
    at those above it in the `window`. A synapse's delay then looks to the left, so that a neuron
    is a small pattern which slides over the picture.
    """

    kind: ClassVar[Kind] = encoder_kind("pixels", "Pixels")

    type: Literal["pixels"]
    height: Annotated[int, whole(1, MAX_SIDE)]
    """Rows of the picture."""
    width: Annotated[int, whole(2, MAX_SIDE)]
    """Columns of the picture."""
    levels: tuple[Step, ...] = Field(default=(127,), max_length=MAX_LEVELS)
    """Rising brightnesses, each of which gives a pulse where a pixel exceeds it. It may be empty if
    there is an `edge` or a `tint`."""
    edge: Step | None = None
    """Adds pulses where a pixel's brightness differs by more than this from that to its left, or
    that above."""
    tint: Step | None = None
    """Adds pulses where red or blue differs from green by more than this. With it a pixel is red,
    green and blue."""
    window: tuple[_Window, _Window] = (1, 1)
    """The rows and columns that a neuron sees. One number stands for both."""
    regions: tuple[_Regions, _Regions] = (2, 2)
    """Into how many spans the window's places are cut, down and across, for a classifier to tell
    apart. A window wider than 1 needs two regions or more."""

    @field_validator("levels")
    @classmethod
    def _rise(cls, levels: tuple[int, ...]) -> tuple[int, ...]:
        if any(later <= earlier for earlier, later in pairwise(levels)):
            raise ValueError("must rise from each to the next")
        return levels

    @field_validator("window", "regions", mode="before")
    @classmethod
    def _as_pair(cls, given: object) -> object:
        if isinstance(given, list | tuple) and len(given) != 2:
            raise ValueError("must be [rows, columns], or one number for both")
        return given if isinstance(given, list | tuple) else (given, given)

    @model_validator(mode="after")
    def _fits_the_picture(self) -> Self:
        if not self.planes:
            raise refuse("levels", None, "may be empty only if there is an edge or a tint")
        if min(self.places) < 1:
            allowed = f"must lie within the picture, which is [{self.height}, {self.width}]"
            raise refuse("window", list(self.window), allowed)
        if any(regions > places for regions, places in zip(self.regions, self.places, strict=True)):
            allowed = f"must not exceed the places of the window, which are {list(self.places)}"
            raise refuse("regions", list(self.regions), allowed)
        if self.parts == 1 and self.window[1] > 1:
            allowed = "must make two parts or more, or the window would reach into the last picture"
            raise refuse("regions", list(self.regions), allowed)
        return self

    @property
    def colour(self) -> bool:
        """Whether a pixel is red, green and blue, or only a brightness."""
        return self.tint is not None

    @cached_property
    def planes(self) -> tuple[str, ...]:
        levels = (f"over_{level}" for level in self.levels)
        return *levels, *EDGES * (self.edge is not None), *TINTS * self.colour

    @cached_property
    def pulses(self) -> tuple[str, ...]:
        """`PLANE.k` is that plane, k rows above the pixel."""
        return tuple(f"{plane}.{up}" for up in range(self.window[0]) for plane in self.planes)

    @property
    def places(self) -> tuple[int, int]:
        """In how many rows and columns the window is wholly inside the picture."""
        return self.height - self.window[0] + 1, self.width - self.window[1] + 1

    @property
    def parts(self) -> int:
        return self.regions[0] * self.regions[1]

    def region(self, axis: int, position: int) -> int | None:
        """The region of a row (axis 0) or a column; None if the window sticks out there."""
        place = position - self.window[axis] + 1
        return place * self.regions[axis] // self.places[axis] if place >= 0 else None

    def gives(self) -> Feed:
        return Feed(self.pulses, parts=self.parts)
