"""The way into a clock domain."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.rtl.lib.attributes import SYNCHRONISING


class Synchroniser(wiring.Component):
    """Flip-flops in a row, which give a signal from another clock time to settle.

    Of a wider signal only one bit may change at a time. Constraints find the first as `cdc_stage0`.
    """

    i: Signal
    o: Signal

    def __init__(self, width: int = 1, *, stages: int = 2, init: int = 0) -> None:
        super().__init__({"i": In(width), "o": Out(width)})
        self._stages, self._init = stages, init

    def elaborate(self, platform: object) -> Module:
        m, value = Module(), self.i
        for number in range(self._stages):
            stage = Signal(
                len(value),
                name=f"cdc_stage{number}",
                init=self._init,
                reset_less=True,
                attrs=SYNCHRONISING,
            )
            m.d.sync += stage.eq(value)
            value = stage
        m.d.comb += self.o.eq(value)
        return m
