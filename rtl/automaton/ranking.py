"""From slices of weights to the leading symbol."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton import ports
from neurochip.rtl.automaton.trees import add, exceeds, pick, tree
from neurochip.rtl.lib.logic import delayed


class Ranking(wiring.Component):
    """Adds the taps' weights in each lane, and plays the lanes off in a knockout.

    A match in round b is between symbols that first differ in bit b, so letting bit b of `random`
    decide a draw picks, of all the tied, the least j xor r. Under the error rule the input symbol
    sits out, so that the leader is its rival, and its own score is the `support`.

    `random` belongs to clock 0. `leader` and `support` come `ranking_stages` after `read`, or with
    several slices a clock after the last one's; then they stand until the next word's. Nothing is
    reset.
    """

    step: Any
    read: Any
    random: Signal
    leader: Any
    support: Signal

    def __init__(self, plan: AutomatonPlan) -> None:
        self.plan = plan
        super().__init__(
            {"step": In(ports.step(plan)), "read": In(ports.read(plan))}
            | {"random": In(plan.automaton.symbol_bits), "leader": Out(ports.leader(plan))}
            | {"support": Out(plan.score_bits)}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, step, lanes, rank_bits = self.plan, self.step, self.plan.lanes, self.plan.rank_bits

        # Clock 2. Lanes past the end of the row sit out too.
        plays: Value = Const(-1, lanes)
        if used := plan.automaton.columns % lanes:
            last = delayed(m, step.last_slice, 2, "last_slice")
            plays = Cat(Const(-1, used), (~last).replicate(lanes - used))
        plays, scores = delayed(m, plays, sum(plan.adding), "plays"), []
        for lane in range(lanes):
            terms = [row.word_select(lane, plan.automaton.weight_bits) for row in self.read.found]
            scores.append(tree(m, terms, add, plan.adding, f"score{lane}")[: plan.score_bits])
        support: Value = Const(0)
        if plan.error_driven:
            own = delayed(m, self.read.own, sum(plan.adding), "own")
            plays, support = plays & ~own, pick(m, Cat(scores), own, sum(plan.playing), "picked")
        entrants = [Cat(score, plays[lane])[:rank_bits] for lane, score in enumerate(scores)]

        # The knockout. An entrant is its rank, under the bits of its lane that are decided so far.
        draws = [
            delayed(m, self.random[at], 2 + sum(plan.adding + plan.playing[:at]), f"draw{at}")
            for at in range(len(plan.playing))
        ]

        def match(level: int, pair: Sequence[Value]) -> Value:
            if len(pair) == 1:
                return Cat(pair[0], 0)
            low, high = pair
            high_wins = Signal(name=f"high_wins_{level}")
            m.d.comb += high_wins.eq(
                exceeds(Cat(draws[level], high[:rank_bits]), Cat(0, low[:rank_bits]))
            )
            return Cat(Mux(high_wins, high, low), high_wins)

        winner = tree(m, entrants, match, [0, *plan.playing], "match")

        # Each slice's winner challenges the best so far. The rest of `random` decides a draw.
        if plan.slices > 1:
            clock = 2 + plan.ranking_stages
            number = delayed(m, step.slice, clock, "slice")
            flip = delayed(m, self.random[len(draws) :], clock, "flip")
            best = Signal(len(winner) + len(number), reset_less=True)
            challenger = Cat(~(number ^ flip), winner[:rank_bits])
            holder = Cat(~(best[len(winner) :] ^ flip), best[:rank_bits])
            kept = Signal(len(support), reset_less=True)
            with m.If(delayed(m, step.scoring, clock, "scoring")):
                m.d.sync += kept.eq(support | Mux(number == 0, 0, kept))
                with m.If((number == 0) | exceeds(challenger, holder)):
                    m.d.sync += best.eq(Cat(winner, number))
            winner, support = best, kept

        present = winner[rank_bits - 1] if rank_bits > plan.score_bits else 1
        m.d.comb += [self.leader.score.eq(winner), self.leader.symbol.eq(winner[rank_bits:])]
        m.d.comb += [self.leader.present.eq(present), self.support.eq(support)]
        return m
