"""From slices of weights to the input symbol's own score, under the Hebbian rule."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton import ports
from neurochip.rtl.automaton.trees import add, pick, tree
from neurochip.rtl.lib.logic import delayed


class Support(wiring.Component):
    """Adds the input symbol's weights, and counts the active taps that give it nothing.

    `score` and `silent_taps` come a clock before the result, and are 0 in replay. With several
    slices they stand until the next word's. Nothing is reset.
    """

    step: Any
    read: Any
    score: Signal
    silent_taps: Signal

    def __init__(self, plan: AutomatonPlan) -> None:
        self.plan = plan
        super().__init__(
            {"step": In(ports.step(plan)), "read": In(ports.read(plan))}
            | {"score": Out(plan.score_bits), "silent_taps": Out(range(plan.taps + 1))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, step, bits = self.plan, self.step, self.plan.automaton.weight_bits
        scoring = delayed(m, step.scoring, 2 + plan.pick_stages, "scoring")
        first = delayed(m, step.slice == 0, 2 + plan.pick_stages, "first_slice")
        heard = delayed(m, ~step.replay, 2, "heard").replicate(plan.taps)
        asked = delayed(m, self.read.active & heard, 1 + plan.pick_stages, "asked")

        # `own` is one-hot or 0, so an or picks the weight: over the lanes, then over the slices.
        own = [Signal(bits, name=f"tap{k}_own", reset_less=True) for k in range(plan.taps)]
        for k, found in enumerate(self.read.found):
            picked = pick(m, found, self.read.own, plan.pick_stages, f"tap{k}_picked")
            if plan.slices == 1:
                m.d.sync += own[k].eq(picked)
            else:
                with m.If(scoring):
                    m.d.sync += own[k].eq(picked | Mux(first, 0, own[k]))

        silent = [asked[k] & (weight == 0) for k, weight in enumerate(own)]
        m.d.comb += self.score.eq(tree(m, own, add, plan.supporting, "sum"))
        m.d.comb += self.silent_taps.eq(tree(m, silent, add, plan.supporting, "silent"))
        return m
