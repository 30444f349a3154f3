"""The levels encoder on whole arrays."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.encoder.levels.state import LevelsState
from neurochip.golden_model.jit import compiled
from neurochip.golden_model.network.levels import Ranges

Array = NDArray[Any]


class LevelsModel(LevelsState):
    """A kernel measures values and slopes, and the host's own `Ranges` sets them against levels."""

    def __init__(self, stage: Stage[LevelsSpec]) -> None:
        super().__init__(stage)
        table = self.table
        pairs = [(pulse.channel, pulse.lag) for pulse in table.comparisons]
        self._measures, self._measure_of = np.unique(pairs, axis=0, return_inverse=True)
        self._ranges = Ranges((pulse.code, math.inf) for pulse in table.comparisons)
        self._starts = np.cumsum([0, *table.depths])
        self._settings = table.smoothing, table.every, table.span or 1, table.parts

    def process(self, words: Words) -> Words:
        measured, part, tick = self.measure(words)
        pulses = np.zeros((len(tick), len(self.table.comparisons)), np.uint8)
        rows = np.flatnonzero(tick & (np.asarray(words["quiet"]) == 0))
        pulses[rows] = self._ranges.contain(measured[:, rows][self._measure_of]).T
        return self.results(pulses, part, tick)

    def measure(self, words: Words) -> tuple[Array, Array, Array]:
        """What is compared, with a row for each channel and lag; and each word's part and tick."""
        table, count = self.table, len(words["learn"])
        samples = np.ascontiguousarray(words["samples"], np.int64)
        quiet, end = (np.ascontiguousarray(words[name], bool) for name in ("quiet", "end"))
        if samples.shape != (count, len(table.channels)) or not len(quiet) == len(end) == count:
            raise InputError(f"samples must be (words, {len(table.channels)}), with their flags")
        if (samples >> table.bits).any():
            raise InputError(f"a sample must be from 0 to {table.top:,}")
        measured = np.zeros((len(self._measures), count))
        part, tick = np.zeros(count, np.uint16), np.zeros(count, np.uint8)
        wiring = self._settings, self._starts, self._measures
        state = self.place, self.smooth, self.past
        _measure((samples, quiet, end), wiring, state, (measured, part, tick))
        return measured, part, tick


@compiled()
def _measure(
    words: tuple[Array, ...], wiring: Any, state: tuple[Array, ...], out: tuple[Array, ...]
) -> None:
    samples, quiet, end = words
    (shift, every, span, parts), starts, measures = wiring
    place, smooth, past = state
    measured, shown, tick = out
    started, phase, age, part = place[0], place[1], place[2], place[3]
    for row in range(len(samples)):
        tick[row] = quiet[row] or end[row] or phase == 0
        if not quiet[row]:
            for c in range(len(smooth)):
                if started:
                    smooth[c] += samples[row, c] - (smooth[c] >> shift)
                else:
                    smooth[c] = samples[row, c] << shift
                    for index in range(starts[c], starts[c + 1]):
                        past[index] = samples[row, c]
            started, phase = 1, phase + 1 if phase + 1 < every else 0
        if tick[row] and not quiet[row]:
            for index in range(len(measures)):
                c, lag = measures[index, 0], measures[index, 1]
                before = past[starts[c] + lag - 1] if lag else 0
                measured[index, row] = (smooth[c] >> shift) - before
            for c in range(len(smooth)):
                for index in range(starts[c + 1] - 1, starts[c], -1):
                    past[index] = past[index - 1]
                past[starts[c]] = smooth[c] >> shift
        if tick[row]:
            shown[row] = part
            age += part + 1 < parts
            if age == span:
                age, part = 0, part + 1
        if end[row]:
            started = phase = age = part = 0
    place[0], place[1], place[2], place[3] = started, phase, age, part
