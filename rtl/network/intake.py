"""Where the folded core keeps the word of the tick that it is working on."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.network.leak import LeakTimer


class Intake(Block):
    """Holds a tick's word for the length of its sweep, and says whether the tick leaks.

    `word` is taken when `valid` and `ready` are both high. From the next clock, `learning` holds
    and `pulse` is the first input's; each `advance` brings the next input's. `leaking` holds a
    clock later. A `leak_period` of 0 never leaks.
    """

    word: Any
    valid: Signal
    ready: Signal
    advance: Signal
    leak_period: Signal
    pulse: Signal
    learning: Signal
    leaking: Signal

    def __init__(self, plan: FoldedPlan) -> None:
        super().__init__(
            {"word": In(struct(plan.word)), "leak_period": In(plan.sizes.leak_bits or 1)}
            | dict.fromkeys(["valid", "ready", "advance"], In(1))
            | dict.fromkeys(["pulse", "learning", "leaking"], Out(1))
        )
        self.sizes, self.leak = plan.sizes, self.add("leak", LeakTimer(plan))

    def build(self, m: Module) -> None:
        pulses = Signal(self.sizes.inputs, reset_less=True)
        learns = Signal(reset_less=True)
        with m.If(self.ready):
            m.d.sync += [pulses.eq(self.word.pulses), learns.eq(self.word.learn)]
        with m.Elif(self.advance):
            m.d.sync += pulses.eq(pulses >> 1)
        m.d.comb += [self.pulse.eq(pulses[0]), self.learning.eq(learns)]

        if self.sizes.leak_bits:
            period = self.leak_period
            started = registered(m, self.ready & self.valid, "started", reset=True)
            last_phase = registered(m, (period - 1)[: len(period)], "period_less_one")
            m.d.comb += self.leak.last_phase.eq(last_phase)
            m.d.comb += self.leak.learning.eq(started & learns & period.any())
            with m.If(started):
                m.d.sync += self.leaking.eq(self.leak.due)
