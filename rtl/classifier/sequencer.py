"""The order of the classifier's work."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.classifier.plan import ClassifierPlan
from neurochip.rtl.classifier.ports import steps, verdicts


class Sequencer(wiring.Component):
    """Walks the rows once an example has ended: to score each class, to correct, and to clear.

    A reset starts a clearing of the features, and then resumes a `forget` that it cut short.

    Ports
    -----
    listening, ended
        Words may be taken, and one that ends an example is.
    step
        The step of this clock.
    verdict
        Awaited after the scoring.
    writing
        Weights are still on their way to the RAM.
    """

    listening: Signal
    ended: Signal
    forget: Signal
    writing: Signal
    step: Any
    verdict: Any

    def __init__(self, plan: ClassifierPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                "listening": Out(1),
                "step": Out(steps(plan)),
                "verdict": In(verdicts(plan)),
                **dict.fromkeys(("ended", "forget", "writing"), In(1)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        step, verdict = self.step, self.verdict
        self._walk(m)
        last_class = step.which == self.plan.classes - 1
        unerased = Signal(reset_less=True)

        def every_class(then: str) -> None:
            with m.If(step.last):
                m.d.sync += step.which.eq(step.which + 1)
                with m.If(last_class):
                    m.d.sync += step.which.eq(0)
                    m.next = then

        with m.FSM(init="clearing", name="phase"):
            with m.State("clearing"):
                m.d.comb += step.clearing.eq(1)
                m.d.sync += step.which.eq(0)
                with m.If(step.last & unerased):
                    m.next = "erasing"
                with m.Elif(step.last):
                    m.next = "settling"
            with m.State("erasing"):
                m.d.comb += step.erasing.eq(1)
                m.d.sync += unerased.eq(~(step.last & last_class))
                every_class("settling")
            with m.State("settling"), m.If(~self.writing):
                m.next = "listening"
            with m.State("listening"):
                m.d.comb += self.listening.eq(1)
                with m.If(self.ended):
                    m.next = "scoring"
                with m.If(self.forget):
                    m.d.sync += unerased.eq(1)
                    m.next = "erasing"
            with m.State("scoring"):
                m.d.comb += step.scoring.eq(1)
                every_class("deciding")
            with m.State("deciding"):
                with m.If(verdict.valid & verdict.correct):
                    m.d.sync += step.which.eq(verdict.label)
                    m.next = "raising"
                with m.Elif(verdict.valid):
                    m.next = "clearing"
            with m.State("raising"):
                m.d.comb += step.raising.eq(1)
                with m.If(step.last & verdict.contested):
                    m.d.sync += step.which.eq(verdict.rival)
                    m.next = "lowering"
                with m.Elif(step.last):
                    m.next = "pausing"
            with m.State("lowering"):
                m.d.comb += step.lowering.eq(1)
                with m.If(step.last):
                    m.next = "pausing"
            with m.State("pausing"):  # The last row of features is still being read.
                m.next = "clearing"
        return m

    def _walk(self, m: Module) -> None:
        """The counters rest at 0, and return there with each walk's last step."""
        plan, step = self.plan, self.step
        last_slice = step.slice == plan.slices - 1
        if not plan.takes_packets:  # A row of features is a whole part.
            last_slice |= step.clearing
        m.d.comb += step.last.eq(last_slice & (step.part == plan.parts - 1))
        with m.If(step.scoring | step.raising | step.lowering | step.clearing | step.erasing):
            m.d.sync += [step.slice.eq(step.slice + 1), step.row.eq(step.row + plan.classes)]
            with m.If(last_slice):
                m.d.sync += [step.slice.eq(0), step.part.eq(step.part + 1)]
            with m.If(step.last):
                m.d.sync += [step.part.eq(0), step.row.eq(0)]
