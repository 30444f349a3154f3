"""The automaton's widths and stores, and when each part of a tick happens.

Clock 0 is the one after a word is taken. A row is read in `slices` consecutive clocks, and each
slice goes down the same pipeline:

    0  the RAMs have its address
    1  the RAMs answer; the Hebbian rule writes the slice back
    2  the slice is in a register; the error rule writes it back on a second pass
    .. `ranking_stages` of adding the taps and of matches between symbols
    .. one stage to keep the best of all slices, if there are several
    .. one stage to set the symbol against its rival, under the error rule

Where words seldom pick the same rows, the next is scored without waiting for that second pass.
"""

from collections.abc import Sequence
from itertools import combinations, pairwise

from neurochip.chip_spec.automaton import contents
from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import StageState
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.plan import StagePlan
from neurochip.chip_spec.stage import Stage
from neurochip.chip_spec.stores import RamStore, RegisterStore, Rows, Store
from neurochip.chip_spec.words import Field, Layout, levels

MAX_SYMBOLS = 1_024
MAX_WEIGHT_BITS = 1 << 26
PICK_LANES = 8  # What two levels of four-input LUTs can pick from.
TABLE_BITS = 4  # A function of this many bits is one LUT a bit; an adder takes a carry chain.

# Seven stages after the row register make ten clocks a replayed symbol. Larger designs put more
# logic in a stage instead of adding stages.
_MOST_STAGES = 7
_LEAST_RANKING_STAGES = 3
_ADDITION_COST, _MATCH_COST = 1, 2
# The error rule can wait for the whole pipeline, so there a stage is as slow as a block RAM allows.
_LOOP_STAGE_COST = 5
# Where two random words have a row in common more often than this, most words would wait anyway.
_MOST_CLASHES = 1 / 8
_QUICK_HASH_BITS = 32  # A hash of no more bits, unfolded, leaves time to compare it in its clock.


class AutomatonPlan(StagePlan):
    blocks = "Delay line", "Weights", "Scores", "Ranking"

    def __init__(self, stage: Stage[AutomatonSpec], fed: Layout) -> None:
        self.automaton = automaton = stage.table
        _check_limits(automaton)
        self.error_driven = error = automaton.rule == "error"
        self.taps, self.lanes = len(automaton.all_taps), automaton.lane_count
        self.slices = slices = automaton.slices
        self.row_bits = [max(levels(rows), 1) for rows in automaton.tap_rows]
        self.score_bits = automaton.score_max.bit_length()
        self.surprise_bits = automaton.surprise_max.bit_length()
        self.rank_bits = self.score_bits + (error or automaton.columns % self.lanes > 0)
        """A lane's score, under a bit for taking part in the knockout if some lanes may not."""
        self.blank_entry = (1 << automaton.symbol_bits | automaton.symbols) * automaton.boundaries
        """An entry of the history is a symbol under a bit that says it is filled. This is the
        start mark, or empty."""

        whole = automaton.reward.bit_count() == (automaton.weight_max + 1).bit_count() == 1
        self.counts = error and whole and automaton.weight_bits > 2
        """Whether a weight steps as an up-down counter does."""

        additions = levels(self.taps)
        costs = [_ADDITION_COST] * additions + [_MATCH_COST] * levels(self.lanes)
        wanted = -(-sum(costs) // _LOOP_STAGE_COST) if error else len(costs)
        self.ranking_stages = min(max(wanted, _LEAST_RANKING_STAGES), _MOST_STAGES - error)
        registers = _place_registers(costs, self.ranking_stages)
        self.adding, self.playing = registers[: 1 + additions], registers[1 + additions :]
        """The registers before the additions and after each level, and after each round."""
        self.stages = self.ranking_stages + (slices > 1) + error
        """From the row register to the result."""
        self.pick_stages = int(self.stages - 2 > additions)
        """Picking the input symbol's weights gets a stage more if the additions can spare it."""
        self.supporting = _place_registers([1] * additions, self.stages - 2 - self.pick_stages)
        """As `adding`, for the sum of those. The error rule needs neither."""

        self.latency_cycles = slices + 2 + self.stages
        # The error rule's writes start with its result, and a word that needs them waits.
        self.correcting_clock = self.latency_cycles - 3
        self.clocks_per_tick = self.latency_cycles + slices - 1 if error else slices
        self.backlog_clocks = range(0)
        """When a word that awaits correction moves to each place in the backlog. It can stay in
        the last for a clock past its turn."""
        if error and slices == 1 and _clash_rate(automaton) <= _MOST_CLASHES:
            self.overlapped_cycles = pace = _overlapped_cycles(automaton)
            self.backlog_clocks = range(self.correcting_clock + 2 - pace, 0, -pace)[::-1]
        self.spacing_cycles = slices
        self.ageing_cycles = slices + 2 * error
        self.erasing_cycles = max(automaton.tap_rows) * slices
        self.sweep_cycles = self.erasing_cycles + self.ageing_cycles

        super().__init__(stage, *self._stores(stage.random_start))
        self.word, self.result = self._layouts()
        self.summary = (
            f"a delay-line automaton of {automaton.symbols} symbols and {self.taps} taps, "
            f"with the {automaton.rule} rule"
        )
        if not isinstance(automaton.alphabet, int):
            self.columns = {"symbol": automaton.symbol_names}

    def _stores(self, random_start: int) -> list[Store]:
        automaton, reach = self.automaton, self.automaton.reach
        entry, threshold = automaton.symbol_bits + 1, automaton.initial_threshold
        stores: list[Store] = [
            RegisterStore("history", [entry] * reach, init=[self.blank_entry] * reach),
            RegisterStore("random", [32], init=[random_start]),
            RegisterStore("threshold", [self.surprise_bits], init=[threshold], learned=True),
        ]
        if automaton.age_every:
            widths = [max(levels(automaton.age_every), 1), max(self.row_bits)]
            stores.append(RegisterStore("sweep", widths, ["phase", "row"], learned=True))
        return stores + [
            RamStore(
                f"tap{k}",
                self.lanes * automaton.weight_bits,
                rows * self.slices,
                learned=True,
                style=automaton.ram,
                forward=self.clocks_per_tick == 1,
            )
            for k, rows in enumerate(automaton.tap_rows)
        ]

    def _layouts(self) -> tuple[Layout, Layout]:
        automaton, symbol, clocks = self.automaton, self.automaton.symbol_bits, self.latency_cycles
        mark = f"; {automaton.symbols} ends a sequence" if automaton.boundaries else ""
        surprise = "how many taps have not met the symbol after what they see"
        if self.error_driven:
            surprise = f"how far the symbol is from leading by {automaton.margin}"
        word = Layout(
            symbol=Field(symbol, f"index in the alphabet, from 0 to {automaton.symbols - 1}{mark}"),
            start=Field(1, "begin a new sequence with this word"),
            replay=Field(1, f"use the prediction as the symbol; takes {clocks} clocks"),
            learn=Field(1, "learn the symbol; ignored in replay"),
        )
        return word, Layout(
            predicted=Field(symbol, "the symbol with the highest score before this word"),
            best=Field(self.score_bits, "its score; 0 if nothing is associated"),
            support=Field(self.score_bits, "the input symbol's score; 0 in replay"),
            surprise=Field(self.surprise_bits, f"{surprise}; 0 in replay"),
            alarm=Field(1, "the surprise has reached the threshold"),
        )

    def pack(self, state: StageState) -> Rows:
        return contents.pack(self.automaton, state)

    def unpack(self, rows: Rows) -> StageState:
        return contents.unpack(self.automaton, rows)


def _clash_rate(automaton: AutomatonSpec) -> float:
    """In how many taps two words pick the same row, on average, if the symbols are random."""
    taps = zip(automaton.all_taps, automaton.tap_rows, strict=True)
    return sum(1 / min(rows, automaton.columns**tap.span) for tap, rows in taps)


def _overlapped_cycles(automaton: AutomatonSpec) -> int:
    """Two passes a word, and a clock more if the next word's rows take a whole one to find."""
    return 2 + any(
        tap.span * automaton.symbol_bits > _QUICK_HASH_BITS or (tap.rows or 1).bit_count() > 1
        for tap in automaton.all_taps
    )


def _place_registers(costs: Sequence[int], stages: int) -> list[int]:
    """How many registers stand before the first level and after each, `stages` in all.

    Where there are too few, levels share a stage so that the slowest stage is as quick as can be.
    """
    if len(costs) <= stages:
        registers = [0] + [1] * len(costs)
        registers[-1] += stages - len(costs)
        return registers

    def stage_costs(cuts: tuple[int, ...]) -> list[int]:
        return sorted((sum(costs[a:b]) for a, b in pairwise((0, *cuts, len(costs)))), reverse=True)

    # Of equal choices the last, which joins the first levels: they have the narrowest sums.
    cuts = min(reversed(list(combinations(range(1, len(costs)), stages - 1))), key=stage_costs)
    return [int(place in cuts) for place in range(len(costs))] + [1]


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
