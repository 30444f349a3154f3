"""The automaton's plan."""

from neurochip.chip_spec.automaton import contents
from neurochip.chip_spec.automaton.schedule import Schedule
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows, Store
from neurochip.chip_spec.words import Field, Layout, levels

MAX_SYMBOLS = 1_024
MAX_WEIGHT_BITS = 1 << 26


class AutomatonPlan(StagePlan):
    blocks = "Delay line", "Weights", "Scores", "Ranking"

    def __init__(self, stage: Stage[AutomatonSpec], fed: Layout) -> None:
        self.automaton = automaton = stage.table
        _check_limits(automaton)
        self.schedule = schedule = Schedule(automaton)
        self.blank_entry = (1 << automaton.symbol_bits | automaton.symbols) * automaton.boundaries
        """An entry of the history is a symbol under a bit that says it is filled. This is the
        start mark, or empty."""
        super().__init__(stage, *self._stores(stage.random_start))
        self.word, self.result = _layouts(schedule)
        self.summary = (
            f"a delay-line automaton of {automaton.symbols} symbols and "
            f"{len(automaton.all_taps)} taps, with the {automaton.rule} rule"
        )
        self.latency_cycles = schedule.latency
        self.clocks_per_tick = schedule.learning_clocks
        self.spacing_cycles = schedule.slices  # Words that do not learn never wait for a write.
        self.sweep_cycles = schedule.erasing_clocks + schedule.ageing_clocks
        if not isinstance(automaton.alphabet, int):
            self.columns = {"symbol": automaton.symbol_names}

    def _stores(self, random_start: int) -> list[Store]:
        automaton, schedule, reach = self.automaton, self.schedule, self.automaton.reach
        threshold = [automaton.surprise_max.bit_length()]
        stores: list[Store] = [
            RegisterStore(
                "history", [automaton.symbol_bits + 1] * reach, init=[self.blank_entry] * reach
            ),
            RegisterStore("random", [32], init=[random_start]),
            RegisterStore("threshold", threshold, init=[automaton.initial_threshold], learned=True),
        ]
        if automaton.age_every:
            widths = [max(levels(n), 1) for n in (automaton.age_every, max(automaton.tap_rows))]
            stores.append(RegisterStore("sweep", widths, ["phase", "row"], learned=True))
        return stores + [
            RamStore(
                f"tap{k}",
                automaton.lane_count * automaton.weight_bits,
                rows * schedule.slices,
                learned=True,
                style=automaton.ram,
                forward=schedule.learning_clocks == 1,
            )
            for k, rows in enumerate(automaton.tap_rows)
        ]

    def pack(self, state: StageState) -> Rows:
        return contents.pack(self.automaton, state)

    def unpack(self, rows: Rows) -> StageState:
        return contents.unpack(self.automaton, rows)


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


def _layouts(schedule: Schedule) -> tuple[Layout, Layout]:
    automaton = schedule.automaton
    symbol, score = automaton.symbol_bits, automaton.score_max.bit_length()
    mark = f"; {automaton.symbols} ends a sequence" if automaton.boundaries else ""
    surprise = "how many taps have not met the symbol after what they see"
    if schedule.error_driven:
        surprise = f"how far the symbol is from leading by {automaton.margin}"
    word = Layout(
        symbol=Field(symbol, f"index in the alphabet, from 0 to {automaton.symbols - 1}{mark}"),
        start=Field(1, "begin a new sequence with this word"),
        replay=Field(1, f"use the prediction as the symbol; takes {schedule.latency} clocks"),
        learn=Field(1, "learn the symbol; ignored in replay"),
    )
    return word, Layout(
        predicted=Field(symbol, "the symbol with the highest score before this word"),
        best=Field(score, "its score; 0 if nothing is associated"),
        support=Field(score, "the input symbol's score; 0 in replay"),
        surprise=Field(automaton.surprise_max.bit_length(), f"{surprise}; 0 in replay"),
        alarm=Field(1, "the surprise has reached the threshold"),
    )
