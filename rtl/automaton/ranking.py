"""From slices of weights to the leading symbol, and to the input symbol's support."""

from collections.abc import Sequence

from amaranth import Cat, Const, Elaboratable, Module, Mux, Signal, Value

from neurochip.chip_spec.automaton.schedule import Schedule, levels, place_registers
from neurochip.rtl.automaton.sequencer import Sequencer
from neurochip.rtl.automaton.stages import exceeds, tree
from neurochip.rtl.automaton.weights import Weights
from neurochip.rtl.lib.logic import delayed

_PICK_LANES = 8  # What two levels of four-input LUTs can pick from.


def _add(_level: int, terms: Sequence[Value]) -> Value:
    return terms[0] + terms[1] if len(terms) == 2 else terms[0]


class Ranking(Elaboratable):
    """Adds the taps' weights in each lane, and plays the lanes off in a knockout.

    A match at level b is between symbols that first differ in bit b, so letting bit b of `random`
    decide a draw picks, of all the tied, the least j xor r. Under the error rule the input symbol
    sits out, so that the leader is its rival.

    The outputs come `ranking_stages` after clock 2, or with several slices a clock after the
    last one's; then they stand until the next word's. `random` belongs to clock 0.
    """

    def __init__(self, schedule: Schedule, sequencer: Sequencer, weights: Weights) -> None:
        self.schedule, self.sequencer, self.weights = schedule, sequencer, weights
        self.automaton = automaton = schedule.automaton
        self.random = Signal(automaton.symbol_bits)
        self.leader = Signal(automaton.symbol_bits)
        self.has_leader = Signal()
        self.score = Signal(range(automaton.score_max + 1))
        self._some_sit_out = schedule.error_driven or automaton.columns % automaton.lane_count > 0

    def elaborate(self, platform: object) -> Module:
        m = Module()
        automaton, schedule = self.automaton, self.schedule
        additions, matches = levels(len(automaton.all_taps)), levels(automaton.lane_count)
        registers = place_registers(schedule.ranking_costs, schedule.ranking_stages)
        adding, playing = registers[: 1 + additions], registers[1 + additions :]

        playing_lanes = delayed(m, self._playing_lanes(m), sum(adding), "playing")
        entrants = []
        for lane in range(automaton.lane_count):
            terms = [found.word_select(lane, automaton.weight_bits) for found in self.weights.found]
            score = tree(m, terms, _add, adding, f"score{lane}")[: len(self.score)]
            entrants.append(Cat(score, playing_lanes[lane]) if self._some_sit_out else score)

        rank_bits, clock = len(entrants[0]), 2 + sum(adding)
        draws = [
            delayed(m, self.random[level], clock + sum(playing[:level]), f"draw{level}")
            for level in range(matches)
        ]

        def match(level: int, pair: Sequence[Value]) -> Value:
            """An entrant is its rank, under the bits of its lane that are decided so far."""
            if len(pair) == 1:
                return Cat(pair[0], 0)
            low, high = pair
            high_wins = Signal(name=f"high_wins_{level}")
            m.d.comb += high_wins.eq(
                exceeds(Cat(draws[level], high[:rank_bits]), Cat(0, low[:rank_bits]))
            )
            return Cat(Mux(high_wins, high, low), high_wins)

        winner = tree(m, entrants, match, [0, *playing], "match")
        if schedule.slices > 1:
            winner = self._best_of_slices(m, winner, rank_bits)
        m.d.comb += [self.score.eq(winner), self.leader.eq(winner[rank_bits:])]
        m.d.comb += self.has_leader.eq(winner[rank_bits - 1] if self._some_sit_out else 1)
        return m

    def _playing_lanes(self, m: Module) -> Value:
        """At clock 2: not the input symbol under the error rule, nor lanes past the row's end."""
        lanes = self.automaton.lane_count
        playing = ~self.weights.own if self.schedule.error_driven else Const(-1, lanes)
        if used := self.automaton.columns % lanes:
            last = delayed(m, self.sequencer.last_slice, 2, "last_slice")
            playing = playing & Cat(Const(-1, used), (~last).replicate(lanes - used))
        return playing

    def _best_of_slices(self, m: Module, winner: Value, rank_bits: int) -> Value:
        sequencer, clock = self.sequencer, 2 + self.schedule.ranking_stages
        number = delayed(m, sequencer.slice, clock, "slice")
        flip = delayed(m, self.random[levels(self.automaton.lane_count) :], clock, "flip")
        best = Signal(len(winner) + len(number), reset_less=True)
        challenger = Cat(~(number ^ flip), winner[:rank_bits])
        holder = Cat(~(best[len(winner) :] ^ flip), best[:rank_bits])
        with m.If(delayed(m, sequencer.scoring, clock, "scoring")):
            with m.If((number == 0) | exceeds(challenger, holder)):
                m.d.sync += best.eq(Cat(winner, number))
        return best


class Support(Elaboratable):
    """The input symbol's score, and the number of active taps that give it nothing.

    Both come a clock before the result. With several slices they stand until the next word's.
    """

    def __init__(self, schedule: Schedule, sequencer: Sequencer, weights: Weights) -> None:
        self.schedule, self.sequencer, self.weights = schedule, sequencer, weights
        automaton = schedule.automaton
        self.support = Signal(range(automaton.score_max + 1))
        self.silent_taps = Signal(range(len(automaton.all_taps) + 1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sequencer, weights, stages = self.sequencer, self.weights, self.schedule.stages
        additions = levels(len(weights.found))
        # Picking one lane of many gets a second stage, if the additions can spare it.
        clock = 2 + (stages - 2 > additions)
        scoring = delayed(m, sequencer.scoring, clock, "scoring")
        first = delayed(m, sequencer.slice == 0, clock, "first_slice")
        heard = delayed(m, ~sequencer.replay, 2, "heard").replicate(len(weights.active))
        asked = delayed(m, weights.active & heard, clock - 1, "asked")

        own = []
        for k, found in enumerate(weights.found):
            picked = self._pick(m, found, clock - 2, f"tap{k}_picked")
            own.append(Signal(len(picked), name=f"tap{k}_own", reset_less=True))
            if self.schedule.slices == 1:
                m.d.sync += own[k].eq(picked)
            else:
                with m.If(scoring):
                    m.d.sync += own[k].eq(picked | Mux(first, 0, own[k]))
        silent = [asked[k] & (weight == 0) for k, weight in enumerate(own)]

        registers = place_registers([1] * additions, stages - clock)
        m.d.comb += self.support.eq(tree(m, own, _add, registers, "support"))
        m.d.comb += self.silent_taps.eq(tree(m, silent, _add, registers, "silent"))
        return m

    def _pick(self, m: Module, found: Value, clocks: int, name: str) -> Value:
        """The weight in the input symbol's lane, or 0 if that is in another slice."""
        bits, picked = self.schedule.automaton.weight_bits, []
        for bit in range(bits):
            lanes = found[bit::bits] & self.weights.own
            groups = Cat(
                lanes[at : at + _PICK_LANES].any() for at in range(0, len(lanes), _PICK_LANES)
            )
            picked.append(delayed(m, groups, clocks, f"{name}{bit}").any())
        return Cat(picked)
