"""A sequence's mean surprise so far."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.alarm.plan import AlarmPlan
from neurochip.rtl.alarm.window import step
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.logic import registered


class MeanScore(Block):
    """The total surprise of a sequence, divided by its words, rounded down.

    The long division is a pipeline with a stage for each bit, so it takes a word every clock.
    `score` is that of the word of `mean_bits` + 1 clocks ago. A count that is full is halved,
    and the total with it.
    """

    step: Any
    score: Signal

    def __init__(self, plan: AlarmPlan) -> None:
        super().__init__({"step": In(step(plan)), "score": Out(plan.mean_bits)})
        self.total = self.add_registers(plan.registers("total"))[0]
        self.count = self.add_registers(plan.registers("count"))[0]

    def build(self, m: Module) -> None:
        word, full = self.step, self.count[-1]
        with m.If(word.valid):
            for register, more in (self.total, word.surprise), (self.count, 1):
                m.d.sync += register.eq(
                    Mux(word.start, 0, Mux(full, register[1:], register)) + more
                )

        # The mean fits the bits of a surprise, so the rest of the total is less than the count.
        whole_bits = len(word.surprise)
        divisor: Value = self.count
        remainder, undivided = self.total[whole_bits:], self.total[:whole_bits]
        quotient: Value = Cat()
        for bit in reversed(range(len(self.score))):
            lowered = Cat(undivided[-1] if len(undivided) else Const(0), remainder)
            left = lowered - divisor
            quotient = registered(m, Cat(~left[-1], quotient), f"quotient_{bit}")
            if bit:
                kept = Mux(left[-1], lowered, left)[: len(divisor) - 1]
                remainder = registered(m, kept, f"remainder_{bit}")
                divisor = registered(m, divisor, f"divisor_{bit}")
                undivided = undivided[:-1]
                if len(undivided):
                    undivided = registered(m, undivided, f"undivided_{bit}")
        m.d.comb += self.score.eq(quotient)
