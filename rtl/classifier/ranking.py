"""From weights to scores, and from scores to the two best classes."""

from typing import Any

from amaranth import Module, Mux, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.classifier.plan import ClassifierPlan
from neurochip.rtl.classifier.ports import standings, steps
from neurochip.rtl.lib.layouts import shape_of
from neurochip.rtl.lib.logic import delayed, registered, select, total

_COUNTED_AT_ONCE = 4


class Ranking(wiring.Component):
    """Adds up each class's active weights in turn, and keeps the two highest of those taught.

    Of equal scores the earlier class stands higher.

    Ports
    -----
    step, active, terms
        A step; three clocks later its active lanes; and after four, their weights.
    taught
        A bit for each class.
    standing, count
        Valid `plan.scored_cycles` + 2 clocks after the last scoring step. How many features are
        active is in `count` two clocks before.
    """

    step: Any
    active: Signal
    terms: Any
    taught: Signal
    standing: Any
    count: Signal

    def __init__(self, plan: ClassifierPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                "step": In(steps(plan)),
                "active": In(plan.lanes),
                "terms": In(shape_of(plan.weight_row["weights"])),
                "taught": In(plan.classes),
                "standing": Out(standings(plan)),
                "count": Out(plan.count_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, step, standing = self.plan, self.step, self.standing
        scoring = delayed(m, step.scoring, plan.scored_cycles, "scoring", reset=True)
        complete = delayed(m, step.last, plan.scored_cycles, "complete")
        which = delayed(m, step.which, plan.scored_cycles, "which")

        score = Signal(signed(plan.score_bits), reset_less=True)
        count = Signal(plan.count_bits, reset_less=True)
        groups = range(0, plan.lanes, _COUNTED_AT_ONCE)
        ones = [total(self.active[low : low + _COUNTED_AT_ONCE]) for low in groups]
        ones = [registered(m, few, f"ones_{at}") for at, few in enumerate(ones)]
        for running, terms in (score, list(self.terms)), (count, ones):
            summed = _pipelined_sum(m, terms, plan.adding_cycles, f"{running.name}_sum")
            m.d.sync += running.eq(Mux(complete | ~scoring, 0, running) + summed)
        m.d.comb += self.count.eq(count)

        best = Signal.like(score, name="best")
        next_best = Signal.like(score, name="next_best")
        has_best, has_next = Signal(name="has_best"), Signal(name="has_next")
        with m.If(~scoring):
            m.d.sync += [has_best.eq(0), has_next.eq(0), next_best.eq(0)]
        with m.Elif(complete & select(self.taught, which)):
            m.d.sync += [has_best.eq(1), has_next.eq(has_best)]
            with m.If(~has_best | (score > best)):
                m.d.sync += [best.eq(score), standing.winner.eq(which)]
                with m.If(has_best):
                    m.d.sync += [next_best.eq(best), standing.second.eq(standing.winner)]
            with m.Elif(~has_next | (score > next_best)):
                m.d.sync += [next_best.eq(score), standing.second.eq(which)]

        m.d.sync += [
            standing.valid.eq(registered(m, scoring, "was_scoring", reset=True) & ~scoring),
            standing.named.eq(has_best),
            standing.contested.eq(has_next),
            standing.lead.eq(best - next_best),
        ]
        return m


def _pipelined_sum(m: Module, terms: list[Value], clocks: int, name: str) -> Value:
    """The sum of up to 2 ** `clocks` terms, `clocks` later."""
    for level in range(clocks):
        pairs = (total(terms[at : at + 2]) for at in range(0, len(terms), 2))
        terms = [registered(m, pair, f"{name}_{level}_{at}") for at, pair in enumerate(pairs)]
    [summed] = terms
    return summed
