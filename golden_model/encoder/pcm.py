"""What the models of the sound encoders share."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.pcm import Coefficient
from neurochip.chip_spec.engine import StageState, Words
from neurochip.chip_spec.errors import InputError

Integers = NDArray[np.int64]
Ranges = dict[str, tuple[int, int, int]]
"""For each array of a state: its length, its least value, and the least that is too high."""


def times(constant: Coefficient, value: int) -> int:
    """Each term is rounded down by itself, as a shift does."""
    return sum(sign * (value >> shift) for sign, shift in constant)


def as_table(constants: Sequence[Coefficient], terms: int) -> Integers:
    """For a kernel: (constant, term, sign or shift). A missing term has the sign 0."""
    return np.array([[*c, *[(0, 0)] * (terms - len(c))] for c in constants], np.int64)


def samples_of(words: Words) -> tuple[NDArray[np.int16], NDArray[np.bool_]]:
    """Each word's sample, and whether it is a pause."""
    return np.ascontiguousarray(words["sample"], np.int16), np.logical_or(
        words["pause"], words["end"]
    )


class PcmModel:
    """State that is all zeros at the start, and none of which is learned."""

    def __init__(self, ranges: Ranges) -> None:
        self._ranges = ranges
        self.reset()

    def reset(self) -> None:
        self.held = {name: np.zeros(size, np.int64) for name, (size, _, _) in self._ranges.items()}

    def forget(self) -> None:
        pass

    def state(self) -> StageState:
        return {name: array.copy() for name, array in self.held.items()}

    def restore(self, state: StageState) -> None:
        for name, (size, low, high) in self._ranges.items():
            array = np.asarray(state[name])
            if array.shape != (size,) or ((array < low) | (array >= high)).any():
                raise InputError(f"the encoder's {name} must be {size} from {low} to {high - 1}")
        self.held = {name: np.array(state[name], np.int64) for name in self._ranges}
