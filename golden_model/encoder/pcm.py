"""What the models of the sound encoders share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.pcm import Coefficient, PcmSpec
from neurochip.chip_spec.engine import TICK, StageState, Words
from neurochip.golden_model.limits import check_limits

Integers = NDArray[np.int64]
Arrays = dict[str, tuple[int, int, int]]
"""For each array of a state: its length, its least value, and the least that is too high."""


def times(constant: Coefficient, value: int) -> int:
    """Each term is rounded down by itself, as a shift does."""
    return sum(sign * (value >> shift) for sign, shift in constant)


def as_table(constants: Sequence[Coefficient], terms: int) -> Integers:
    """For a kernel: (constant, term, sign or shift). A missing term has the sign 0."""
    return np.array([[*c, *[(0, 0)] * (terms - len(c))] for c in constants], np.int64)


class PcmModel(ABC):
    """Its state, `held`, is all zeros at the start, and none of it is learned."""

    def __init__(self, encoder: PcmSpec, arrays: Arrays) -> None:
        self.outputs, self._skips = len(encoder.gives().names), encoder.tick_samples > 1
        self._arrays = arrays
        self.reset()

    def process(self, words: Words) -> Words:
        samples = np.ascontiguousarray(words["sample"], np.int16)
        pulses = np.zeros((len(samples), self.outputs), np.uint8)
        ticks = np.zeros(len(samples), np.uint8)
        self._run(samples, np.logical_or(words["pause"], words["end"]), pulses, ticks)
        return {"pulses": pulses} | ({TICK: ticks} if self._skips else {})

    @abstractmethod
    def take(self, sample: int) -> Any:
        """Take one sample. Returns the pulses if it ends a tick, and otherwise None."""

    def _run(
        self, samples: np.ndarray, pauses: np.ndarray, pulses: np.ndarray, ticks: np.ndarray
    ) -> None:
        """Fill in the rows of `pulses` and `ticks` at the words that end a tick."""
        for index, sample in enumerate(samples.tolist()):
            if pauses[index]:
                self.reset()
                ticks[index] = 1
            elif (given := self.take(sample)) is not None:
                pulses[index], ticks[index] = given, 1

    def reset(self) -> None:
        self.held = {name: np.zeros(size, np.int64) for name, (size, _, _) in self._arrays.items()}

    def forget(self) -> None:
        return

    def state(self) -> StageState:
        return {name: array.copy() for name, array in self.held.items()}

    def restore(self, state: StageState) -> None:
        check_limits(state, {k: (low, high - 1) for k, (_, low, high) in self._arrays.items()})
        self.held = {name: np.array(state[name], np.int64) for name in self._arrays}
