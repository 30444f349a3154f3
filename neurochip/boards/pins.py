"""Joins a board design to the clock and pins that amaranth-boards describes."""

from importlib import import_module
from typing import Any

from amaranth import ClockSignal, Elaboratable, Instance, Module, ResetSignal
from amaranth.lib import io

from neurochip.boards import Board
from neurochip.chip_spec.errors import InputError, ToolError

TOP = "neurochip_board"
_BAUD_TOLERANCE = 0.02
_FEWEST_CLOCKS_PER_BIT = 4
_SLOWEST_BAUD = 300


def platform_of(board: Board) -> Any:
    module, name = board.platform.split(".")
    try:
        return getattr(import_module(f"amaranth_boards.{module}"), name)()
    except ModuleNotFoundError:
        raise ToolError("amaranth-boards is missing; run: pip install amaranth-boards") from None


def clocks_per_bit(clock_hz: float, baud: int) -> int:
    """The divisor for `baud`, if there is one that a host can follow."""
    clocks = round(clock_hz / max(baud, _SLOWEST_BAUD))
    if clocks < _FEWEST_CLOCKS_PER_BIT or abs(clock_hz / clocks - baud) > _BAUD_TOLERANCE * baud:
        raise InputError(
            f"a {clock_hz / 1e6:g} MHz clock cannot make {baud} baud; use 115200, 1000000, or a "
            f"rate from {_SLOWEST_BAUD} up that is within 2% of the clock over 4, 5, 6, ..."
        )
    return clocks


class Pins(Elaboratable):
    """The Verilog module `name` on the board's clock and serial port. An LED shows work."""

    def __init__(self, name: str) -> None:
        self._name = name

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        uart = platform.request("uart", 0, dir="-")
        m.submodules.rx = rx = io.Buffer(io.Direction.Input, uart.rx)
        m.submodules.tx = tx = io.Buffer(io.Direction.Output, uart.tx)
        m.submodules.led = led = io.Buffer(io.Direction.Output, platform.request("led", 0, dir="-"))
        ports: dict[str, Any] = {
            "i_clk": ClockSignal(),
            "i_rst": ResetSignal(allow_reset_less=True),
        }
        m.submodules.design = Instance(self._name, **ports, i_rx=rx.i, o_tx=tx.o, o_busy=led.o)
        return m
