"""When each part of a tick happens.

Clock 0 is the one after a word is taken. A row is read in `slices` consecutive clocks, and each
slice goes down the same pipeline:

    0  the RAMs have its address
    1  the RAMs answer; the Hebbian rule writes the slice back
    2  the slice is in a register; the error rule writes it back on a second pass
    .. `ranking_stages` of adding the taps and of matches between symbols
    .. one stage to keep the best of all slices, if there are several
    .. one stage to set the symbol against its rival, under the error rule
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.words import levels

# Seven stages after the row register make ten clocks a replayed symbol. Larger designs put more
# logic in a stage instead of adding stages.
_MOST_STAGES = 7
_LEAST_RANKING_STAGES = 3
_ADDITION_COST, _MATCH_COST = 1, 2
# The error rule waits for the whole pipeline, so there a stage is as slow as a block RAM allows.
_LOOP_STAGE_COST = 5


def place_registers(costs: Sequence[int], stages: int) -> list[int]:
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


@dataclass(frozen=True)
class Schedule:
    """The clock counts of one automaton."""

    automaton: AutomatonSpec

    @property
    def error_driven(self) -> bool:
        return self.automaton.rule == "error"

    @property
    def slices(self) -> int:
        return self.automaton.slices

    @property
    def ranking_costs(self) -> list[int]:
        """The rough delay of each level of the ranking: additions, then matches."""
        additions, matches = levels(len(self.automaton.all_taps)), levels(self.automaton.lane_count)
        return [_ADDITION_COST] * additions + [_MATCH_COST] * matches

    @property
    def ranking_stages(self) -> int:
        costs = self.ranking_costs
        wanted = -(-sum(costs) // _LOOP_STAGE_COST) if self.error_driven else len(costs)
        return min(max(wanted, _LEAST_RANKING_STAGES), _MOST_STAGES - self.error_driven)

    @property
    def stages(self) -> int:
        """From the row register to the result."""
        return self.ranking_stages + (self.slices > 1) + self.error_driven

    @property
    def latency(self) -> int:
        """From a word to its result, and so from one replayed symbol to the next."""
        return self.slices + 2 + self.stages

    @property
    def write_stage(self) -> int:
        return 2 if self.error_driven else 1

    @property
    def learning_clocks(self) -> int:
        """From a word that learns to the next. The error rule's writes start with its result."""
        return self.latency + self.slices - 1 if self.error_driven else self.slices

    @property
    def ageing_clocks(self) -> int:
        """What one step of the ageing sweep adds."""
        return self.slices + (2 if self.error_driven else 0)

    @property
    def erasing_clocks(self) -> int:
        """What `forget` takes: a clock for each word of the deepest RAM."""
        return max(self.automaton.tap_rows) * self.slices
