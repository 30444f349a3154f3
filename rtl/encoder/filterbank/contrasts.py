"""From the bands' levels to pulses."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.filterbank.plan import FilterbankPlan


class Contrasts(wiring.Component):
    """Compares each band's level with those of the bands below it and of the frames before.

    The bands come from the lowest up, each with `take`. `levels` has the band's level and then its
    past ones. `pulses` is whole in the clock after the last band, and 0 after a `clear`.
    """

    levels: Any
    take: Signal
    clear: Signal
    pulses: Signal

    def __init__(self, plan: FilterbankPlan) -> None:
        self.encoder = encoder = plan.encoder
        levels = data.ArrayLayout(plan.level_bits, 1 + encoder.past_frames)
        ports = {"levels": In(levels), "take": In(1), "clear": In(1)}
        super().__init__(ports | {"pulses": Out(plan.result["pulses"].bits)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        below = [self.levels[0]]
        for down in range(max(contrast.reach for contrast in self.encoder.contrasts)):
            below.append(Signal(len(below[0]), name=f"below_{down + 1}", reset_less=True))
            with m.If(self.take):
                m.d.sync += below[-1].eq(below[-2])

        # Each kind of pulse is a shift register. The lowest bands have too few below them for
        # some contrasts, and those registers are so much shorter that their bits fall off the end.
        registers = []
        for contrast in self.encoder.contrasts:
            total: Value = Const(0)
            for weight, down, ago in contrast.taps:
                level = self.levels[ago] if ago else below[down]
                level = level.shift_left(abs(weight).bit_length() - 1)
                total = total + level if weight > 0 else total - level
            beyond = total > contrast.over, total < -contrast.over
            for name, pulse in zip(contrast.names, beyond, strict=True):
                register = Signal(self.encoder.bands - contrast.reach, name=name, reset_less=True)
                with m.If(self.take):
                    m.d.sync += register.eq(Cat(register[1:], pulse))
                with m.If(self.clear):
                    m.d.sync += register.eq(0)
                registers.append(register)
        m.d.comb += self.pulses.eq(Cat(registers))
        return m
