"""The filter-bank encoder, compiled."""

import numpy as np

from neurochip.chip_spec.encoder.filterbank.bands import (
    FRACTION_BITS,
    STEP_BITS,
    TUNING_SCALE_BITS,
    TUNING_TERMS,
)
from neurochip.chip_spec.encoder.filterbank.spec import FilterbankSpec
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.encoder.filterbank.reference import FilterbankReference
from neurochip.golden_model.encoder.pcm import Integers, as_table
from neurochip.golden_model.jit import compiled

_MOST_TAPS = 3


class FilterbankModel(FilterbankReference):
    """The reference's state and results, from a kernel."""

    def __init__(self, stage: Stage[FilterbankSpec]) -> None:
        super().__init__(stage)
        encoder, bands = self.encoder, self.plan.bands
        tunings = as_table([band.tuning for band in bands], TUNING_TERMS)
        taps = [[*c.taps, *[(0, 0, 0)] * (_MOST_TAPS - len(c.taps))] for c in encoder.contrasts]
        self._tables = (
            np.ascontiguousarray(tunings.transpose(1, 2, 0)),
            np.array([band.damping_shift for band in bands]),
            np.array(self.plan.floors),
            np.array(taps),
            np.array([(contrast.reach, contrast.over) for contrast in encoder.contrasts]),
        )

    def _run(
        self, samples: np.ndarray, pauses: np.ndarray, pulses: np.ndarray, ticks: np.ndarray
    ) -> None:
        held = tuple(self.held.values())
        _encode(samples, pauses, pulses, ticks, self.encoder.frame, self._tables, held)


@compiled()
def _encode(
    samples: np.ndarray,
    pauses: np.ndarray,
    pulses: np.ndarray,
    ticks: np.ndarray,
    frame: int,
    tables: tuple[Integers, ...],
    held: tuple[Integers, ...],
) -> None:
    tunings, damping_shifts, floors, taps, contrasts = tables
    position, velocity, envelope, past, phase = held
    level = np.empty((len(floors), 1 + len(past) // len(floors)), np.int64)
    for index in range(len(samples)):
        if pauses[index]:
            position[:] = velocity[:] = envelope[:] = past[:] = phase[:] = 0
            ticks[index] = 1
            continue
        phase[0] += 1
        if phase[0] == frame:
            phase[0], ticks[index] = 0, 1
            _take_levels(envelope, past, floors, level)
            _compare(level, taps, contrasts, pulses[index])

        sample = np.int64(samples[index]) << FRACTION_BITS
        for band in range(len(position)):
            scaled = position[band] << TUNING_SCALE_BITS
            acceleration = sample - (velocity[band] >> damping_shifts[band])
            for term in range(TUNING_TERMS):
                acceleration -= tunings[term, 0, band] * (scaled >> tunings[term, 1, band])
            velocity[band] += acceleration
            position[band] += velocity[band]
            envelope[band] += acceleration ^ acceleration >> 63


@compiled()
def _take_levels(envelope: Integers, past: Integers, floors: Integers, level: Integers) -> None:
    frames = level.shape[1] - 1
    for band in range(len(envelope)):
        value, octave = envelope[band], 0
        while value >> octave > 1:
            octave += 1
        steps = (value << STEP_BITS >> octave) & (1 << STEP_BITS) - 1
        level[band, 0] = max((octave << STEP_BITS) + steps - floors[band], 0)
        envelope[band] >>= 1
        for ago in range(frames):
            level[band, ago + 1] = past[band * frames + ago]
            past[band * frames + ago] = level[band, ago]


@compiled()
def _compare(level: Integers, taps: Integers, contrasts: Integers, pulses: np.ndarray) -> None:
    first = 0
    for contrast in range(len(contrasts)):
        reach, over = contrasts[contrast, 0], contrasts[contrast, 1]
        count = len(level) - reach
        for place in range(count):
            total = 0
            for tap in range(_MOST_TAPS):
                band, ago = reach + place - taps[contrast, tap, 1], taps[contrast, tap, 2]
                total += taps[contrast, tap, 0] * level[band, ago]
            pulses[first + place], pulses[first + count + place] = total > over, total < -over
        first += 2 * count
