"""The alarm's blocks, joined, and its threshold."""

from amaranth import Cat, Module, Signal, Value

from neurochip.chip_spec.alarm.plan import AlarmPlan
from neurochip.rtl.alarm.mean import MeanScore
from neurochip.rtl.alarm.window import WindowScore
from neurochip.rtl.core import Core
from neurochip.rtl.lib.logic import delayed, registered


class AlarmCore(Core[AlarmPlan]):
    """Scores a sequence or a stream by its surprises, and raises the alarm.

    It takes a word every clock, and passes the automaton's result on beside its own. A sequence's
    verdict is the result of its last word. In a stream the alarm is high for one word, and not
    again until the score has stayed under the threshold for `pause` words.
    """

    def __init__(self, plan: AlarmPlan) -> None:
        super().__init__(plan)
        alarm = plan.alarm
        self.window = self.add("window", WindowScore(plan)) if alarm.score != "mean" else None
        self.mean = self.add("mean", MeanScore(plan)) if alarm.averages else None
        self.threshold = self.add_registers(plan.registers("threshold"))[0]
        if alarm.endless:
            self.pause = self.add_registers(plan.registers("pause"))[0]
            self.warm_up = self.add_registers(plan.registers("warm_up"))[0]

    def build(self, m: Module) -> None:
        plan, word, result = self.plan, self.i.payload, self.o.payload
        parts = [part for part in (self.mean, self.window) if part]
        for part in parts:
            m.d.comb += [part.step.valid.eq(self.i.valid), part.step.start.eq(word.start)]
            m.d.comb += part.step.surprise.eq(word.surprise)
        flying = Signal(plan.latency_cycles)
        m.d.sync += flying.eq(Cat(self.i.valid, flying))

        score: Value = parts[0].score
        if self.mean:
            if self.window:
                score += delayed(m, self.window.score, plan.mean_bits - 1, "calmest")
            score = registered(m, score[: plan.score_bits], "summed")

        alarm = high = score >= self.threshold
        if plan.alarm.endless:
            paused, warming = self.pause != 0, self.warm_up != 0
            alarm = high & ~paused & ~warming
            with m.If(flying[-2] & high):
                m.d.sync += self.pause.eq(plan.alarm.pause)
            with m.Elif(flying[-2] & paused):
                m.d.sync += self.pause.eq(self.pause - 1)
            with m.If(flying[-2] & warming & delayed(m, word.learn, plan.score_cycles, "learn")):
                m.d.sync += self.warm_up.eq(self.warm_up - 1)
            with m.If(self.forget):
                m.d.sync += self.warm_up.eq(plan.alarm.warm_up)
        with m.If(self.forget):
            m.d.sync += self.threshold.eq(plan.alarm.initial_threshold)

        for name in plan.passed:
            m.d.comb += result[name].eq(delayed(m, word[name], plan.latency_cycles, name))
        m.d.comb += [
            result.score.eq(registered(m, score, "score")),
            result.alarm.eq(registered(m, alarm, "alarm")),
            self.i.ready.eq(1),
            self.o.valid.eq(flying[-1]),
            self.idle.eq(~flying.any()),
        ]
