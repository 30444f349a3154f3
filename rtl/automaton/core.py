"""The automaton's core: its ports and state, and the parts joined."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from neurochip.chip_spec.automaton import contents
from neurochip.chip_spec.automaton.schedule import Schedule, levels
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.automaton.delay_line import DelayLine, blank_entry
from neurochip.rtl.automaton.ranking import Ranking, Support
from neurochip.rtl.automaton.sequencer import Sequencer
from neurochip.rtl.automaton.stages import delayed, exceeds
from neurochip.rtl.automaton.weights import Weights
from neurochip.rtl.core import Core
from neurochip.rtl.lib.prng import xorshift
from neurochip.rtl.lib.storage import Rows

MAX_SYMBOLS = 1_024
MAX_WEIGHT_BITS = 1 << 26


class AutomatonCore(Core):
    """Predicts each symbol from those before it, and learns it.

    A word takes a clock for each slice of a row, so one clock unless the row is wide. A word that
    replays holds the next back until its result, and one that learns by the error rule until its
    weights are written. Every word sees all earlier updates. `schedule.py` has the pipeline.
    """

    def __init__(self, spec: Spec, *, state: State | None = None, access: bool = False) -> None:
        assert spec.automaton is not None
        self.automaton = automaton = spec.automaton
        _check_limits(automaton)
        super().__init__(spec, *_layouts(automaton), state=state, access=access)
        self.schedule = schedule = Schedule(automaton)
        self.latency_cycles = schedule.latency
        self.clocks_per_tick = schedule.learning_clocks
        self.sweep_cycles = schedule.erasing_clocks + schedule.ageing_clocks
        self.summary = (
            f"a delay-line automaton of {automaton.symbols} symbols and "
            f"{len(automaton.all_taps)} taps, with the {automaton.rule} rule."
        )
        self.notes = _notes(schedule)
        if not isinstance(automaton.alphabet, int):
            self.columns = {"symbol": automaton.symbol_names}

        entries = [automaton.symbol_bits + 1] * automaton.reach
        self.history = self.registers(
            "history", entries, init=[blank_entry(automaton)] * len(entries)
        )
        self.random = self.registers("random", [32], init=[spec.random_start])
        self.threshold = self.registers(
            "threshold",
            [automaton.surprise_max.bit_length()],
            init=[automaton.initial_threshold],
            learned=True,
        )
        self.sweep = None
        if automaton.age_every:
            widths = [max(levels(n), 1) for n in (automaton.age_every, max(automaton.tap_rows))]
            self.sweep = self.registers("sweep", widths, labels=["phase", "row"], learned=True)
        self.rams = [
            self.ram(
                f"tap{k}",
                automaton.lane_count * automaton.weight_bits,
                rows * schedule.slices,
                learned=True,
                style=automaton.ram,
                forward=schedule.learning_clocks == 1,
            )
            for k, rows in enumerate(automaton.tap_rows)
        ]

    @property
    def spacing_cycles(self) -> int:
        return self.schedule.slices  # Words that do not learn never wait for a write.

    def pack(self, state: State) -> Rows:
        return contents.pack(self.automaton, state)

    def unpack(self, rows: Rows) -> State:
        return contents.unpack(self.automaton, rows)

    def build(self, m: Module) -> None:
        schedule, result = self.schedule, self.o.payload
        m.submodules.sequencer = sequencer = Sequencer(schedule, self.i, self.forget, self.sweep)
        m.submodules.line = line = DelayLine(self.automaton, self.history, sequencer)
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
        self.random.serve(m)
        self.threshold.serve(m)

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
        writing = Cat(ram.w_en for ram in self.rams).any()
        m.d.comb += self.o.valid.eq(flying[-1])
        m.d.comb += self.idle.eq(~(sequencer.busy | flying.any() | writing))


def _check_limits(automaton: AutomatonSpec) -> None:
    if automaton.symbols > MAX_SYMBOLS:
        raise InputError(
            f"automaton.alphabet has {automaton.symbols:,} symbols; hardware takes up to "
            f"{MAX_SYMBOLS:,}, and only the model takes more"
        )
    if (bits := automaton.weight_count * automaton.weight_bits) > MAX_WEIGHT_BITS:
        raise InputError(
            f"the automaton has {bits:,} bits of weights; hardware takes up to "
            f"{MAX_WEIGHT_BITS:,}: use fewer taps or rows, or a lower weight_max"
        )


def _layouts(automaton: AutomatonSpec) -> tuple[data.StructLayout, data.StructLayout]:
    symbol, score = automaton.symbol_bits, automaton.score_max.bit_length()
    surprise = automaton.surprise_max.bit_length()
    word = {"symbol": symbol, "start": 1, "replay": 1, "learn": 1}
    result = {
        "predicted": symbol,
        "best": score,
        "support": score,
        "surprise": surprise,
        "alarm": 1,
    }
    return data.StructLayout(word), data.StructLayout(result)


def _notes(schedule: Schedule) -> dict[str, str]:
    automaton = schedule.automaton
    mark = f"; {automaton.symbols} ends a sequence" if automaton.boundaries else ""
    surprise = "how many taps have not met the symbol after what they see"
    if schedule.error_driven:
        surprise = f"how far the symbol is from leading by {automaton.margin}"
    return {
        "symbol": f"index in the alphabet, from 0 to {automaton.symbols - 1}{mark}",
        "start": "begin a new sequence with this word",
        "replay": f"use the prediction as the symbol; takes {schedule.latency} clocks",
        "learn": "learn the symbol; ignored in replay",
        "predicted": "the symbol with the highest score before this word",
        "best": "its score; 0 if nothing is associated",
        "support": "the input symbol's score; 0 in replay",
        "surprise": f"{surprise}; 0 in replay",
        "alarm": "the surprise has reached the threshold",
    }
