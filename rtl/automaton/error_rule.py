"""The error rule's last step."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton import ports
from neurochip.rtl.automaton.trees import exceeds
from neurochip.rtl.lib.logic import delayed, registered


class ErrorRule(wiring.Component):
    """Sets the input symbol against its rival, which won the knockout without it.

    `step` and `random` belong to clock 0; `rival` and `support` come a clock before the result.
    `shortfall`, by which the symbol misses its margin, follows them at once, and is 0 in replay.
    The `winner`, and whether to `correct` the weights, come a clock later. Nothing is reset.
    """

    step: Any
    random: Signal
    rival: Any
    support: Signal
    shortfall: Signal
    winner: Any
    correct: Signal

    def __init__(self, plan: AutomatonPlan) -> None:
        self.plan = plan
        super().__init__(
            {"step": In(ports.step(plan)), "random": In(plan.automaton.symbol_bits)}
            | {"rival": In(ports.leader(plan)), "support": In(plan.score_bits)}
            | {"shortfall": Out(signed(plan.surprise_bits + 1))}
            | {"winner": Out(ports.leader(plan)), "correct": Out(1)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        automaton, step, rival, support = self.plan.automaton, self.step, self.rival, self.support
        clock = self.plan.stages + 1
        symbol, flip = (
            delayed(m, step.symbol, clock, "symbol"),
            delayed(m, self.random, clock, "flip"),
        )
        known = delayed(m, ~step.replay & (step.symbol < automaton.columns), clock, "known")

        # The bits below the scores give a draw to the lesser j xor r, as in the knockout.
        ahead = exceeds(Cat(~(symbol ^ flip), support), Cat(~(rival.symbol ^ flip), rival.score))
        wins = known & (ahead | ~rival.present)
        m.d.comb += [
            self.winner.symbol.eq(registered(m, Mux(wins, symbol, rival.symbol), "predicted")),
            self.winner.score.eq(registered(m, Mux(wins, support, rival.score), "best")),
            self.winner.present.eq(1),
        ]

        # Only a lone symbol has no rival; then the leader's score is its own.
        to_beat = Mux(rival.present, rival.score, 0) if automaton.columns == 1 else rival.score
        missing = automaton.margin - support + to_beat
        m.d.comb += self.shortfall.eq(Mux(delayed(m, step.replay, clock, "replay"), 0, missing))
        m.d.comb += self.correct.eq(registered(m, missing > 0, "missed"))
        return m
