"""One envelope's logic, which serves every band in turn."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.filterbank.bands import STEP_BITS
from neurochip.chip_spec.encoder.filterbank.plan import FilterbankPlan
from neurochip.chip_spec.words import levels
from neurochip.rtl.encoder.filterbank.resonator import of_band
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered


class Envelope(wiring.Component):
    """Sums a band's magnitude, and gives the logarithm of that sum above a floor.

    A row comes as `found` at stage 1, with its `band`, and as `held` at stage 3, with the `size`
    to add. There `level` is that of the sum so far, and `moved` is the new row. While `closing` a
    frame, the sum is halved and the level joins the past ones. It needs no reset.
    """

    band: Signal
    closing: Signal
    size: Signal
    found: Any
    held: Any
    moved: Any
    level: Signal

    def __init__(self, plan: FilterbankPlan) -> None:
        self.plan, row = plan, struct(plan.envelope)
        ports = {"band": In(range(len(plan.bands))), "size": In(plan.acceleration_bits - 1)}
        ports |= {"closing": In(1), "found": In(row), "held": In(row), "moved": Out(row)}
        super().__init__(ports | {"level": Out(plan.level_bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        logarithm = registered(m, _logarithm(m, self.found.envelope), "logarithm")
        above = logarithm - of_band(m, self.plan.floors, self.band, "floor")
        level = Mux(above[-1], 0, above.as_unsigned())[: len(self.level)]
        m.d.comb += self.level.eq(registered(m, level, "above_floor"))

        total, past = self.held.envelope, self.held.past.as_value()
        m.d.comb += self.moved.envelope.eq(Mux(self.closing, total[1:], total) + self.size)
        m.d.comb += self.moved.past.eq(Mux(self.closing, Cat(self.level, past), past))
        return m


def _logarithm(m: Module, value: Value) -> Value:
    """The place of the leading one, above the bits that follow it. Each step halves the search."""
    octave: list[Value] = []
    steps = levels(len(value))
    rest: Value = Cat(Const(0, STEP_BITS), value, Const(0, (1 << steps) - len(value)))
    for step in reversed(range(steps)):
        half = 1 << step
        upper = Signal(name=f"octave_{step}")
        kept = Signal(half + STEP_BITS, name=f"leading_{step}")
        m.d.comb += upper.eq(rest[STEP_BITS + half :].any())
        m.d.comb += kept.eq(Mux(upper, rest[half:], rest[: half + STEP_BITS]))
        octave, rest = [upper, *octave], kept
    return Cat(rest[:STEP_BITS], *octave)
