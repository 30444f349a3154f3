"""The classifier's blocks, joined."""

from amaranth import Module
from amaranth.lib import wiring

from neurochip.chip_spec.classifier.plan import ClassifierPlan
from neurochip.rtl.classifier.error_rule import ErrorRule
from neurochip.rtl.classifier.features import Features
from neurochip.rtl.classifier.ranking import Ranking
from neurochip.rtl.classifier.sequencer import Sequencer
from neurochip.rtl.classifier.weights import Weights
from neurochip.rtl.core import Core, completes
from neurochip.rtl.lib.logic import registered


class ClassifierCore(Core[ClassifierPlan]):
    """Names each example by the neurons that spiked in its parts, and learns it from its label.

    A word without `end` takes a clock, and its result of zeros comes in the next. A word with `end`
    holds the next back until the example is scored, answered, learned and cleared away.
    """

    def __init__(self, plan: ClassifierPlan) -> None:
        super().__init__(plan)
        self.sequencer = self.add("sequencer", Sequencer(plan))
        self.features = self.add("features", Features(plan))
        self.weights = self.add("weights", Weights(plan))
        self.ranking = self.add("ranking", Ranking(plan))
        self.rule = self.add("error_rule", ErrorRule(plan))

    def build(self, m: Module) -> None:
        sequencer, features, weights = self.sequencer, self.features, self.weights
        ranking, rule, word = self.ranking, self.rule, self.i.payload
        wiring.connect(m, sequencer.step, features.step, weights.step, ranking.step)
        wiring.connect(m, ranking.standing, rule.standing)
        wiring.connect(m, rule.verdict, sequencer.verdict)

        taken = self.i.valid & self.i.ready
        whole = taken & completes(self.plan.word, word)
        for block in features, rule:
            m.d.comb += [block.i.valid.eq(taken), block.i.payload.eq(word)]
        passed = registered(m, whole & ~word.end, "passed", reset=True)
        m.d.comb += [
            self.i.ready.eq(sequencer.listening),
            sequencer.ended.eq(whole & word.end),
            sequencer.forget.eq(self.forget),
            sequencer.writing.eq(weights.writing),
            weights.active.eq(features.active),
            ranking.active.eq(features.active),
            ranking.terms.eq(weights.terms),
            ranking.taught.eq(rule.taught),
            rule.count.eq(ranking.count),
            rule.forget.eq(self.forget),
            self.o.valid.eq(passed | rule.answer.done),
            self.o.payload.eq(rule.answer),
            self.idle.eq(sequencer.listening & ~features.writing),
        ]
