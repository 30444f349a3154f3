"""The automaton's blocks, joined."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton.backlog import Backlog
from neurochip.rtl.automaton.delay_line import DelayLine
from neurochip.rtl.automaton.error_rule import ErrorRule
from neurochip.rtl.automaton.ranking import Ranking
from neurochip.rtl.automaton.sequencer import Sequencer
from neurochip.rtl.automaton.support import Support
from neurochip.rtl.automaton.weights import Weights
from neurochip.rtl.core import Core
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.prng import xorshift


class AutomatonCore(Core[AutomatonPlan]):
    """Predicts each symbol from those before it, and learns it.

    A word takes a clock for each slice of a row, so one clock unless the row is wide. A word that
    replays holds the next back until its result, and one that learns by the error rule until its
    weights are written, unless there is a `Backlog` and the next reads other rows. Every word
    sees all earlier updates. The plan has the pipeline.
    """

    def __init__(self, plan: AutomatonPlan) -> None:
        super().__init__(plan)
        self.random = self.add_registers(plan.registers("random"))
        self.threshold = self.add_registers(plan.registers("threshold"))
        self.sequencer = self.add("sequencer", Sequencer(plan))
        self.line = self.add("line", DelayLine(plan))
        self.weights = self.add("weights", Weights(plan))
        self.ranking = self.add("ranking", Ranking(plan))
        self.support = None if plan.error_driven else self.add("support", Support(plan))
        self.rule = self.add("error_rule", ErrorRule(plan)) if plan.error_driven else None
        self.backlog = self.add("backlog", Backlog(plan)) if plan.overlapped_cycles else None

    def build(self, m: Module) -> None:
        sequencer, weights, ranking = self.sequencer, self.weights, self.ranking
        step, result = sequencer.step, self.o.payload
        random, threshold = self.random[0], self.threshold[0]
        orders = weights.orders
        if backlog := self.backlog:
            wiring.connect(m, self.line.coming, backlog.coming)
            wiring.connect(m, backlog.status, sequencer.backlog)
            wiring.connect(m, backlog.told, weights.orders)
            m.d.comb += backlog.take.eq(sequencer.shift.take)
            orders = backlog.asked
        wiring.connect(m, wiring.flipped(self.i), sequencer.i)
        wiring.connect(m, sequencer.shift, self.line.shift)
        wiring.connect(m, step, orders.step, ranking.step)
        wiring.connect(m, self.line.rows, orders.rows)
        wiring.connect(m, weights.read, ranking.read)
        m.d.comb += [sequencer.forget.eq(self.forget), self.line.predicted.eq(result.predicted)]

        tick_random = Signal(len(ranking.random), reset_less=True)
        m.d.comb += ranking.random.eq(tick_random)
        with m.If(sequencer.shift.take):
            m.d.sync += [tick_random.eq(random), random.eq(xorshift(random))]
        with m.If(step.erasing):
            m.d.sync += threshold.eq(self.plan.automaton.initial_threshold)

        if rule := self.rule:
            wiring.connect(m, step, rule.step)
            wiring.connect(m, ranking.leader, rule.rival, orders.rival)
            m.d.comb += [rule.random.eq(tick_random), rule.support.eq(ranking.support)]
            m.d.comb += orders.correct.eq(rule.correct)
            winner, support, surprise = rule.winner, ranking.support, rule.shortfall
        elif own := self.support:
            wiring.connect(m, step, own.step)
            wiring.connect(m, weights.read, own.read)
            winner, support, surprise = ranking.leader, own.score, own.silent_taps
        m.d.comb += [
            result.predicted.eq(winner.symbol),
            result.best.eq(winner.score),
            result.support.eq(registered(m, support, "own_score")),
            result.surprise.eq(registered(m, Mux(surprise > 0, surprise, 0), "surprise")),
            result.alarm.eq(registered(m, surprise >= threshold, "alarm")),
        ]

        # Each word's last slice is followed down the pipeline, to `o.valid` and `idle`.
        flying = Signal(2 + self.plan.stages)
        m.d.sync += flying.eq(Cat(step.scoring & step.last_slice, flying))
        m.d.comb += self.o.valid.eq(flying[-1])
        m.d.comb += self.idle.eq(~(sequencer.busy | flying.any() | weights.writing))
