"""Surprise summed over a window, and the scores that follow that sum."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out, Signature

from neurochip.chip_spec.alarm.plan import AlarmPlan
from neurochip.chip_spec.alarm.spec import FRACTION_BITS
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.logic import registered


def step(plan: AlarmPlan) -> Signature:
    """A word that is being taken."""
    return Signature({"valid": Out(1), "start": Out(1), "surprise": Out(plan.surprise_bits)})


class WindowScore(Block):
    """A leaky sum of surprise, and its highest, its lowest, or its rise over a sinking peak.

    The sum loses one part in `window` with each word. `score` is that of the word of two clocks
    ago; for a rise, of three.
    """

    step: Any
    score: Signal

    def __init__(self, plan: AlarmPlan) -> None:
        super().__init__({"step": In(step(plan)), "score": Out(plan.score_bits)})
        self.alarm = plan.alarm
        self.recent = self.add_registers(plan.registers("recent"))[0]
        [name] = plan.stores.keys() & {"worst", "calmest", "peak"}
        self.extreme = self.add_registers(plan.registers(name))[0]

    def build(self, m: Module) -> None:
        alarm, word, recent, extreme = self.alarm, self.step, self.recent, self.extreme
        before = recent if alarm.endless else Mux(word.start, recent.init, recent)
        with m.If(word.valid):
            kept = before - (before >> alarm.window_shift)
            m.d.sync += recent.eq(kept + _as_score(word.surprise))

        summed = registered(m, word.valid, "summed", reset=True)
        if not alarm.endless:
            worst = alarm.score == "worst"
            started = registered(m, word.start, "started")
            with m.If(summed & (started | (recent > extreme if worst else recent < extreme))):
                m.d.sync += extreme.eq(recent)
            m.d.comb += self.score.eq(extreme)
            return

        # The peak has `memory_shift` more bits of fraction, so that it sinks all the way to 0.
        usual = extreme[alarm.memory_shift :]
        with m.If(summed):
            m.d.sync += extreme.eq(
                Mux(recent > usual, recent << alarm.memory_shift, extreme - usual)
            )
        rise = registered(m, recent - usual, "rise")
        surprise = registered(m, word.surprise, "surprise_1")
        jolted = registered(m, surprise >= alarm.jolt_surprise, "jolted")
        surprise = registered(m, surprise, "surprise_2")
        clipped = jolted | (rise[FRACTION_BITS:].as_signed() >= surprise)
        score = Mux(clipped, _as_score(surprise), Mux(rise[-1], 0, rise))[: len(self.score)]
        m.d.comb += self.score.eq(registered(m, score, "risen"))


def _as_score(surprise: Value) -> Value:
    return Cat(Const(0, FRACTION_BITS), surprise)
