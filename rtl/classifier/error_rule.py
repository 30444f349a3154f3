"""The answer to an example, and whether to learn from it."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.classifier.plan import ClassifierPlan
from neurochip.chip_spec.classifier.spec import MARGIN_STEPS
from neurochip.chip_spec.words import levels
from neurochip.rtl.classifier.ports import standings, verdicts
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered, total


class ErrorRule(Block):
    """Gives the answer, and asks for a correction unless the label leads by more than the margin.

    Ports
    -----
    i
        The words that the core takes. The last one's `label` and `learn` count.
    standing, count
        From the ranking.
    answer, verdict
        A clock after `standing`. In any other clock `answer` is 0.
    taught
        A bit for each class, set by its first correction and cleared by `forget`.
    """

    i: stream.Interface
    standing: Any
    count: Signal
    forget: Signal
    answer: Any
    verdict: Any
    taught: Signal

    def __init__(self, plan: ClassifierPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                "i": In(stream.Signature(struct(plan.word), always_ready=True)),
                "standing": In(standings(plan)),
                "count": In(plan.count_bits),
                "forget": In(1),
                "answer": Out(struct(plan.result)),
                "verdict": Out(verdicts(plan)),
                "taught": Out(plan.classes),
            }
        )
        self.kept = self.add_registers(plan.registers("taught"))

    def build(self, m: Module) -> None:
        plan, word, standing = self.plan, self.i.payload, self.standing
        answer, verdict, label = self.answer, self.verdict, self.verdict.label
        learning = Signal()
        with m.If(self.i.valid):
            m.d.sync += [
                label.eq(word.label),
                learning.eq(word.learn & (word.label < plan.classes)),
            ]

        eighths = plan.classifier.margin_eighths
        shifted = [self.count << bit for bit in range(eighths.bit_length()) if eighths >> bit & 1]
        scaled = registered(m, total(shifted or [Const(0)]), "scaled_count")
        margin = registered(m, scaled >> levels(MARGIN_STEPS), "margin")
        right = standing.named & (standing.winner == label)
        lead = Mux(standing.contested, standing.lead[:-1], 0)
        m.d.sync += answer.eq(0)
        with m.If(standing.valid):
            m.d.sync += [
                answer.predicted.eq(Mux(standing.named, standing.winner, 0)),
                answer.lead.eq(lead),
                answer.unsure.eq(~standing.named | (lead < plan.classifier.unsure_below)),
                answer.named.eq(standing.named),
                answer.corrected.eq(learning & ~(right & (standing.lead > margin))),
                answer.done.eq(1),
                verdict.rival.eq(Mux(right, standing.second, standing.winner)),
                verdict.contested.eq(Mux(right, standing.contested, standing.named)),
            ]
        m.d.comb += [verdict.valid.eq(answer.done), verdict.correct.eq(answer.corrected)]

        taught = self.kept[0]
        newly = Cat(answer.corrected & (label == which) for which in range(plan.classes))
        m.d.sync += taught.eq(Mux(self.forget, 0, taught | newly))
        m.d.comb += self.taught.eq(taught)
