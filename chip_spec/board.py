"""The `[board]` table: what lets a board work with no host. It is no part of a chip's identity."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from neurochip.chip_spec.base import PowerOfTwo, Section, refuse, whole

PIN = re.compile(
    r"(?P<low>!?)(?:pin:(?P<ball>[A-Za-z0-9]{1,8})"
    r"|(?P<kind>[a-z][a-z0-9_]{0,39}?)(?P<number>\d{0,4})(?::(?P<place>[\w+-]{1,16}))?)",
    re.ASCII,
)
_MOST_PINS = 64


def _pin(name: Any) -> str:
    if not (isinstance(name, str) and PIN.fullmatch(name)):
        raise ValueError(
            'must be a pin, such as "led0", "button1", "pmod0:3" or "pin:43", '
            'with "!" before it if it is active low'
        )
    return name


def _pins(given: Any) -> tuple[str, ...]:
    names = given if isinstance(given, list | tuple) else [given]
    if not 0 < len(names) <= _MOST_PINS:
        raise ValueError(f"must be 1 to {_MOST_PINS} pins")
    return tuple(map(_pin, names))


def _pins_or_constant(given: Any) -> tuple[str, ...] | int:
    return int(given) if isinstance(given, int) else _pins(given)


def _dotted(table: Any) -> Any:
    """TOML reads the key `samples.x` as a table in a table."""
    if not isinstance(table, dict):
        return table
    flat: dict[str, Any] = {}
    for key, value in table.items():
        inner = _dotted(value)
        flat |= {f"{key}.{k}": v for k, v in inner.items()} if inner is not value else {key: value}
    return flat


Pin = Annotated[str, BeforeValidator(_pin)]
Pins = Annotated[tuple[str, ...], BeforeValidator(_pins)]
"""The bits of a number, lowest first."""
Source = Annotated[tuple[str, ...] | int, PlainValidator(_pins_or_constant)]
Rate = Annotated[float, Field(strict=True, ge=0.001, le=1e8)]
Megahertz = Annotated[float, Field(strict=True, ge=1, le=400)]


class MicrophoneSpec(Section):
    """A digital microphone, which the board clocks. The last four keys find a word in its sound."""

    type: Literal["i2s", "pdm"]
    """The microphone's interface."""
    clock: Pin
    """The pin that clocks it."""
    select: Pin | None = None
    """The WS or LRCLK pin, which I²S needs and PDM lacks."""
    data: Pin
    """The pin of its data."""
    channel: Literal["left", "right"] = "left"
    """As the microphone's own L/R pin is tied."""
    gain: Annotated[int, whole(1, 256), PowerOfTwo] = 1
    """A power of two that multiplies the samples, which saturate."""
    listen: Pin | None = None
    """A pin to hold while speaking, in place of `level`."""
    level: Annotated[int, whole(1, 16_384)] = 8
    """The least mean size of a word's samples, out of 32,768."""
    margin_ms: Annotated[int, whole(1, 500)] = 32
    """The sound that is kept before and after a word. It is less than `hang_ms`."""
    hang_ms: Annotated[int, whole(2, 2000)] = 200
    """The silence that ends a word."""

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if self.type == "i2s" and not self.select:
            raise refuse("select", None, "is required: an I2S microphone's WS or LRCLK pin")
        if self.type == "pdm" and self.select:
            raise refuse("select", self.select, "is for I2S; a PDM microphone has no such pin")
        if self.margin_ms >= self.hang_ms:
            raise refuse("margin_ms", self.margin_ms, f"must be below hang_ms, {self.hang_ms}")
        return self


class BoardSpec(Section):
    """A clock, and the pins that words come from and results go to. One of `tick_hz`, `tick` and
    `microphone` sets the pace. The table is no part of the chip's identity or state."""

    clock_mhz: Megahertz | None = None
    """The core's clock, which the PLL makes. By default the slowest that serves."""
    rx: Pin | None = None
    """Another pin for the serial link to receive on. It goes with `tx`."""
    tx: Pin | None = None
    """Another pin for the serial link to send on."""
    tick_hz: Rate | None = None
    """Samples the input pins into a word this many times a second."""
    tick: Pin | None = None
    """A pin at whose rising edge the input pins are sampled. An edge is lost unless the output
    `ready` is active."""
    microphone: MicrophoneSpec | None = None
    """Makes a word of each sample of sound."""
    inputs: Annotated[dict[str, Source], BeforeValidator(_dotted)] = Field(default={})
    """For an input, or a field of the chip's word: a pin, a list of pins from the lowest bit up, or
    a constant."""
    teach: Annotated[dict[str, Pin], BeforeValidator(_dotted)] = Field(default={})
    """For a class: a pin. An example during which it is active teaches that class."""
    outputs: Annotated[dict[str, Pins], BeforeValidator(_dotted)] = Field(default={})
    """For a part of the result: a pin, or a list of pins from the lowest bit up."""

    @model_validator(mode="after")
    def _agree(self) -> Self:
        paces = [key for key in ("tick_hz", "tick", "microphone") if getattr(self, key)]
        if len(paces) > 1:
            raise refuse(paces[0], None, f"cannot go with {paces[1]}: each sets the pace of words")
        if not paces and (self.inputs or self.teach or self.outputs):
            raise refuse("", None, "needs tick_hz, tick or a microphone, to set the pace of words")
        if bool(self.rx) != bool(self.tx):
            raise refuse("", None, "needs both rx and tx, or neither")
        return self

    @property
    def works_alone(self) -> bool:
        return bool(self.tick_hz or self.tick or self.microphone)

    def __hash__(self) -> int:
        return hash(repr(self))
