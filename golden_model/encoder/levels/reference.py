"""The levels encoder, a word at a time."""

import numpy as np

from neurochip.chip_spec.engine import Words
from neurochip.golden_model.encoder.levels.state import LevelsState


class LevelsReference(LevelsState):
    def process(self, words: Words) -> Words:
        count = len(words["learn"])
        pulses = np.zeros((count, len(self.table.comparisons)), np.uint8)
        part, tick = np.zeros(count, np.uint16), np.zeros(count, np.uint8)
        for row, samples in enumerate(np.asarray(words["samples"]).tolist()):
            quiet, end = bool(words["quiet"][row]), bool(words["end"][row])
            pulses[row], part[row], tick[row] = self._step(samples, quiet, end)
        return self.results(pulses, part, tick)

    def _step(self, samples: list[int], quiet: bool, end: bool) -> tuple[list[bool], int, bool]:
        table = self.table
        started, phase, age, part = self.place.tolist()
        tick = quiet or end or phase == 0
        pulses, shown = [False] * len(table.comparisons), part if tick else 0

        if not quiet:
            values = [self._smoothed(c, sample, started) for c, sample in enumerate(samples)]
            if tick:
                pulses = self._compared(values, started)
            started, phase = 1, (phase + 1) % table.every

        if tick and part < table.parts - 1:
            age, part = (0, part + 1) if age + 1 == table.span else (age + 1, part)
        self.place[:] = (0, 0, 0, 0) if end else (started, phase, age, part)
        return pulses, shown, tick

    def _smoothed(self, channel: int, sample: int, started: int) -> int:
        scale, before = 2**self.table.smoothing, int(self.smooth[channel])
        self.smooth[channel] = before + sample - before // scale if started else sample * scale
        return int(self.smooth[channel]) // scale

    def _compared(self, values: list[int], started: int) -> list[bool]:
        pasts = np.split(self.past, np.cumsum(self.table.depths)[:-1])
        if not started:  # As if the first value had always been there.
            for past, value in zip(pasts, values, strict=True):
                past[:] = value
        pulses = [
            values[channel] - (pasts[channel][lag - 1] if lag else 0) >= code
            for _, channel, lag, code in self.table.comparisons
        ]
        for past, value in zip(pasts, values, strict=True):
            past[:] = [value, *past[:-1]]
        return pulses
