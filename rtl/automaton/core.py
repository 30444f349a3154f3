"""The automaton's core: its ports and state, and the parts joined."""

from collections.abc import Iterator

from amaranth import Cat, Module, Mux, Signal, Value

from neurochip.chip_spec.automaton.plan import AutomatonPlan
from neurochip.rtl.automaton.delay_line import DelayLine
from neurochip.rtl.automaton.ranking import Ranking, Support
from neurochip.rtl.automaton.sequencer import Sequencer
from neurochip.rtl.automaton.stages import exceeds
from neurochip.rtl.automaton.weights import Weights
from neurochip.rtl.core import Core
from neurochip.rtl.lib.logic import delayed
from neurochip.rtl.lib.prng import xorshift
from neurochip.rtl.lib.storage import Ram, Registers


class AutomatonCore(Core[AutomatonPlan]):
    """Predicts each symbol from those before it, and learns it.

    A word takes a clock for each slice of a row, so one clock unless the row is wide. A word that
    replays holds the next back until its result, and one that learns by the error rule until its
    weights are written. Every word sees all earlier updates. `schedule.py` has the pipeline.
    """

    def __init__(self, plan: AutomatonPlan) -> None:
        super().__init__(plan)
        self.automaton, self.schedule = plan.automaton, plan.schedule
        self.random = self.add_registers(plan.registers("random"))
        self.threshold = self.add_registers(plan.registers("threshold"))
        self.history = Registers(plan.registers("history"))
        self.sweep = Registers(plan.registers("sweep")) if plan.automaton.age_every else None
        self.rams = [self.add_ram(plan.ram(f"tap{k}")) for k in range(len(plan.automaton.all_taps))]

    def stores(self) -> Iterator[Ram | Registers]:
        yield from super().stores()
        yield from filter(None, (self.history, self.sweep))

    def build(self, m: Module) -> None:
        schedule, result = self.schedule, self.o.payload
        m.submodules.sequencer = sequencer = Sequencer(schedule, self.i, self.forget, self.sweep)
        m.submodules.line = line = DelayLine(self.plan, self.history, sequencer)
        m.submodules.weights = weights = Weights(schedule, self.rams, sequencer, line)
        self.sequencer, self.weights = sequencer, weights  # For the proofs to watch.
        m.submodules.ranking = ranking = Ranking(schedule, sequencer, weights)
        m.submodules.heard = own = Support(schedule, sequencer, weights)

        tick_random = Signal.like(ranking.random, reset_less=True)
        with m.If(sequencer.take):
            m.d.sync += [
                tick_random.eq(self.random[0]),
                self.random[0].eq(xorshift(self.random[0])),
            ]
        m.d.comb += ranking.random.eq(tick_random)
        with m.If(sequencer.erasing):
            m.d.sync += self.threshold[0].eq(self.automaton.initial_threshold)

        if schedule.error_driven:
            surprise = self._against_rival(m, sequencer, weights, ranking, own.support)
        else:
            surprise = own.silent_taps
            m.d.comb += [result.predicted.eq(ranking.leader), result.best.eq(ranking.score)]
        m.d.comb += [
            result.support.eq(delayed(m, own.support, 1, "support")),
            result.surprise.eq(delayed(m, Mux(surprise > 0, surprise, 0), 1, "surprise")),
            result.alarm.eq(delayed(m, surprise >= self.threshold[0], 1, "alarm")),
            line.replayed_symbol.eq(result.predicted),
        ]
        self._track_words(m, sequencer, line)

    def _against_rival(
        self, m: Module, sequencer: Sequencer, weights: Weights, ranking: Ranking, support: Value
    ) -> Value:
        """The error rule's last stage. Returns by how much the symbol misses its margin."""
        automaton, result, clock = self.automaton, self.o.payload, self.schedule.stages + 1
        symbol = delayed(m, sequencer.symbol, clock, "symbol")
        flip = delayed(m, ranking.random, clock, "flip")
        known = ~sequencer.replay & (sequencer.symbol < automaton.columns)
        ahead = exceeds(
            Cat(~(symbol ^ flip), support), Cat(~(ranking.leader ^ flip), ranking.score)
        )
        wins = delayed(m, known, clock, "known") & (ahead | ~ranking.has_leader)
        m.d.comb += [
            result.predicted.eq(delayed(m, Mux(wins, symbol, ranking.leader), 1, "predicted")),
            result.best.eq(delayed(m, Mux(wins, support, ranking.score), 1, "best")),
        ]

        # Only a lone symbol has no rival; then the leader's score is its own.
        rival_score: Value = ranking.score
        if automaton.columns == 1:
            rival_score = Mux(ranking.has_leader, ranking.score, 0)
        missing = automaton.margin - support + rival_score
        shortfall = Signal(missing.shape())
        m.d.comb += shortfall.eq(Mux(delayed(m, sequencer.replay, clock, "replay"), 0, missing))
        m.d.comb += [
            weights.rival.eq(ranking.leader),
            weights.has_rival.eq(ranking.has_leader),
            weights.correct.eq(delayed(m, missing > 0, 1, "correct")),
        ]
        return shortfall

    def _track_words(self, m: Module, sequencer: Sequencer, line: DelayLine) -> None:
        """Follow each word's last slice down the pipeline, to `o.valid` and `idle`."""
        flying = Signal(2 + self.schedule.stages)
        m.d.sync += flying.eq(Cat(sequencer.scoring & sequencer.last_slice, flying))
        m.d.sync += line.replayed.eq(sequencer.last_wait & sequencer.replay)
        writing = Cat(ram.write.en for ram in self.rams).any()
        m.d.comb += self.o.valid.eq(flying[-1])
        m.d.comb += self.idle.eq(~(sequencer.busy | flying.any() | writing))
