"""The error of a remembered step's promise, and the changes that follow from it."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.forming.plan import FormingPlan
from neurochip.chip_spec.words import levels
from neurochip.rtl.controller.arithmetic import saturate
from neurochip.rtl.controller.forming.images import changes, totals
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered, select


class Critic(wiring.Component):
    """Compares what a past step promised with what followed it, and carries its worth backwards.

    It computes all the time from steady inputs, one adder in each clock.

    Ports
    -----
    step, totals, best
        The step being visited, and what its images promise now.
    led
        The step visited before this one followed from it.
    random, halvings
        For rounding at random, and for the size of the change.
    judge, changes
        Pulse `judge` `JUDGING_CYCLES` after `best`. The changes then hold until the next pulse.
    """

    step: Any
    totals: Any
    best: Signal
    led: Signal
    random: Signal
    halvings: Signal
    judge: Signal
    changes: Any

    def __init__(self, plan: FormingPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                "step": In(struct(plan.record)),
                "totals": In(totals(plan)),
                "best": In(signed(plan.controller.total_bits)),
                **dict.fromkeys(("led", "judge"), In(1)),
                "random": In(32),
                "halvings": In(3),
                "changes": Out(changes(plan)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m, controller, step, best = Module(), self.plan.controller, self.step, self.best
        later = Signal.like(best, name="later_worth", reset_less=True)
        reward = Signal.like(step.reward, name="later_reward", reset_less=True)
        kept = registered(m, later - later.shift_right(levels(controller.horizon)), "discounted")
        target = registered(m, reward + kept, "target")

        own = registered(m, select(self.totals, step.action), "own_total")
        miss, lead = registered(m, target - own, "miss"), registered(m, best - own, "lead")
        error = registered(m, miss - lead.shift_right(1), "error")
        least, halvings = controller.change_shift, self.halvings
        more = (self.random[least + k] & (halvings > k) for k in range(controller.halvings))
        dither = registered(m, Cat(self.random[:least], *more), "dither")
        rounded = registered(m, error + dither, "rounded")
        half = registered(m, rounded.shift_right(least) >> halvings, "half")
        if len(half) > controller.promise_bits + 1:  # Any more saturates every promise alike.
            half = saturate(half, controller.promise_bits + 1)[: controller.promise_bits + 1]
        half = registered(m, half.as_signed(), "held_half")

        surprise = registered(m, target - best, "surprise")
        traced = registered(m, target - surprise.shift_right(levels(controller.trace)), "traced")
        worth = registered(m, Mux(self.led, saturate(traced, len(best)), best), "worth")

        fixed = Signal(changes(self.plan), name="fixed_changes", reset_less=True)
        m.d.comb += self.changes.eq(fixed)
        with m.If(self.judge):
            m.d.sync += [later.eq(Mux(step.end, 0, worth)), reward.eq(step.reward)]
            for action, change in enumerate(fixed):
                due = Mux(
                    step.action == action, half.shift_left(1), half if controller.share else 0
                )
                m.d.sync += change.eq(Mux(self.led, due, 0))
        return m
