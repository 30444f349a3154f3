"""The wait for RAM that does not work at once."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import Out

from neurochip.chip_spec.waking import WAKE_CYCLES


class Waking(wiring.Component):
    """Counts the first clocks after power-up, in which an iCE40's block RAM still reads 0.

    A reset neither restarts nor shortens the count, which ends from any value.
    """

    awake: Signal

    def __init__(self) -> None:
        super().__init__({"awake": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        clocks = Signal(range(WAKE_CYCLES + 1), reset_less=True)
        m.d.comb += self.awake.eq(clocks[-1])
        with m.If(~self.awake):
            m.d.sync += clocks.eq(clocks + 1)
        return m
