"""How surprising normal sequences are to a memory that has learned all but them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.automaton.spec import AutomatonSpec
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.automaton import AutomatonModel
from neurochip.kinds.automaton.detection import knows_what_it_learned

Surprises = NDArray[np.int32]

_FEWEST_FOLDS = 5
_BATCH = 1 << 18


@dataclass(frozen=True)
class Sequences:
    """Sequences end to end. Each symbol is in a fold, which is held out as a whole."""

    symbols: NDArray[np.int32]
    starts: NDArray[np.bool_]
    folds: NDArray[np.uint8]

    @classmethod
    def dealt(
        cls, symbols: NDArray[np.int32], starts: NDArray[np.bool_], folds: int
    ) -> "Sequences":
        """The sequences are dealt to the folds in turn. Where they are too few, stretches are."""
        dealt = np.cumsum(starts, dtype=np.intp)
        if dealt[-1] < _FEWEST_FOLDS:
            dealt = np.arange(len(symbols)) * 2 * folds // len(symbols)
        return cls(symbols, starts, (dealt % folds).astype(np.uint8))

    def in_blocks(self) -> "Sequences":
        """The same, with neighbouring sequences in one fold."""
        if len(self.firsts) < _FEWEST_FOLDS:
            return self
        folds = (np.cumsum(self.starts) - 1) * (int(self.folds.max()) + 1) // len(self.firsts)
        return replace(self, folds=folds.astype(np.uint8))

    @cached_property
    def firsts(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.starts)

    @cached_property
    def lengths(self) -> NDArray[np.intp]:
        return np.diff(self.firsts, append=len(self.starts))

    def any_in_sequence(self, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each symbol, whether its sequence has one that is marked."""
        return np.repeat(np.logical_or.reduceat(marked, self.firsts), self.lengths)

    def play(
        self, model: AutomatonModel, wanted: NDArray[np.bool_], *, learn: bool = False
    ) -> Surprises:
        """The surprise of each `wanted` symbol. Those that its taps read are only heard."""
        reach = model.automaton.reach
        so_far = np.cumsum(np.pad(wanted, (1, reach)), dtype=np.int32)
        soon = so_far[reach + 1 :] > so_far[: len(wanted)]
        places = np.flatnonzero(soon & self.any_in_sequence(wanted))
        surprises = [np.empty(0, np.int32)]
        for first in range(0, len(places), _BATCH):
            part = places[first : first + _BATCH]
            words: Words = {"symbol": self.symbols[part], "start": self.starts[part]}
            words |= {"replay": np.zeros(len(part), bool), "learn": wanted[part] & learn}
            surprises.append(model.process(words)["surprise"][wanted[part]])
        return np.concatenate(surprises)


def held_out_surprises(
    stage: Stage[AutomatonSpec],
    normal: Sequences,
    tried: Sequence[Sequences],
    *,
    before: StageState | None = None,
    passes: int = 1,
) -> list[Surprises]:
    """Each symbol of `tried`, to `before` once it has learned the other folds of `normal`."""
    model = AutomatonModel(stage)
    before = before or model.state()
    found = [np.zeros(len(each.symbols), np.int32) for each in tried]
    for fold in np.unique(normal.folds):
        model.restore(before)
        for _ in range(passes):
            normal.play(model, normal.folds != fold, learn=True)
        for each, surprises in zip(tried, found, strict=True):
            surprises[each.folds == fold] = each.play(model, each.folds == fold)
    return found


def unlearned_surprises(
    stage: Stage[AutomatonSpec], normal: Sequences, before: StageState, passes: int
) -> Surprises:
    """As held out, but from a blank memory for a sequence that `before` may hold already."""
    [from_blank] = held_out_surprises(stage, normal, [normal], passes=passes)
    if not knows_what_it_learned(stage.table, before["weights"]):
        return from_blank
    (model := AutomatonModel(stage)).restore(before)
    new = normal.any_in_sequence(normal.play(model, np.ones_like(normal.starts)) > 0)
    [going_on] = held_out_surprises(stage, normal, [normal], before=before, passes=passes)
    return np.where(new, going_on, from_blank)
