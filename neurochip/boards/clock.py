"""Chooses a board's clock, and the dividers that follow from it.

A PLL makes the clock that is asked for, within 1%; otherwise the error names the nearest. The
design is held in reset until the PLL has been locked for 1,024 clocks.

If none is asked for, the clock is the oscillator's: 12 MHz on the iCEBreaker, 25 on the ULX3S and
27 on the Tang Nano 9K. Where that is too slow for the rate of a `[board]` table, or misses it by
over 1%, it is the slowest PLL clock above it that serves.
"""

from contextlib import suppress
from dataclasses import dataclass

from neurochip.boards import pll
from neurochip.chip_spec.board_plan import BoardPlan, Timing
from neurochip.chip_spec.errors import InputError

_CLOCK_TOLERANCE, _BAUD_TOLERANCE = 0.01, 0.02
_FEWEST_CLOCKS_PER_BIT = 4
_SLOWEST_BAUD = 300


@dataclass(frozen=True)
class Clock:
    """With no `setting` of the PLL, it is the oscillator itself."""

    timing: Timing
    clocks_per_bit: int
    setting: pll.Setting | None

    @property
    def mhz(self) -> float:
        return self.timing.clock_hz / 1e6


def clocks_per_bit(clock_hz: float, baud: int) -> int:
    """The divisor for `baud`, if there is one that a host can follow."""
    clocks = round(clock_hz / max(baud, _SLOWEST_BAUD))
    if clocks < _FEWEST_CLOCKS_PER_BIT or abs(clock_hz / clocks - baud) > _BAUD_TOLERANCE * baud:
        raise InputError(
            f"a {clock_hz / 1e6:g} MHz clock cannot make {baud} baud; use 115200, 1000000, or a "
            f"rate from {_SLOWEST_BAUD} up that is within 2% of the clock over 4, 5, 6, ..."
        )
    return clocks


def choose_clock(
    plan: BoardPlan, family: str, oscillator_mhz: float, asked_mhz: float | None, baud: int
) -> Clock:
    """The nearest to what is asked for. If nothing is: the oscillator, or where the pins' rate
    cannot be had from that, the slowest clock above it that serves."""

    def mhz_of(setting: pll.Setting | None) -> float:
        return setting.mhz if setting else oscillator_mhz

    def clock_of(setting: pll.Setting | None) -> Clock:
        hz = mhz_of(setting) * 1e6
        return Clock(plan.timing(hz), clocks_per_bit(hz, baud), setting)

    choices = [None, *pll.settings(family, oscillator_mhz)]
    if asked_mhz is not None:
        choices.sort(key=lambda setting: round(abs(mhz_of(setting) - asked_mhz), 9))
        if not abs(mhz_of(choices[0]) - asked_mhz) <= _CLOCK_TOLERANCE * asked_mhz:
            raise InputError(
                f"the PLL cannot make {asked_mhz:g} MHz from {oscillator_mhz:g} MHz; the nearest "
                f"clock is {mhz_of(choices[0]):g} MHz"
            )
    elif plan.rate:
        for setting in choices:
            if mhz_of(setting) >= oscillator_mhz:
                with suppress(InputError):
                    return clock_of(setting)
    return clock_of(choices[0])
