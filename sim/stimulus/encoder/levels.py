"""Stimulus for the levels encoder: measurements that wander, jump and just meet each threshold."""

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.stimulus.encoder.alone import milestones, stimulus

__all__ = ["milestones", "stimulus", "words"]


def words(spec: Spec, count: int, rng: np.random.Generator) -> Words:
    """Stretches of each manner in turn, with a few quiet words and ends."""
    table = spec.table(LevelsSpec)
    samples = np.stack([_channel(table, c, count, rng) for c in range(len(table.channels))], 1)
    return {
        "samples": samples,
        "quiet": rng.random(count) < 0.05,
        "end": rng.random(count) < 1 / _example_words(table),
        "learn": np.ones(count, bool),
    }


def _example_words(table: LevelsSpec) -> int:
    return table.every * max(table.parts * (table.span or 1), 4 * max(table.depths), 16)


def _channel(
    table: LevelsSpec, channel: int, count: int, rng: np.random.Generator
) -> NDArray[np.int64]:
    own = [pulse for pulse in table.comparisons if pulse.channel == channel]
    levels = [pulse.code for pulse in own if not pulse.lag] or [table.top // 2]
    slopes = [pulse.code for pulse in own if pulse.lag] or [1]
    length = 8 * table.every
    stretches = []
    for manner in rng.integers(5, size=count // length + 1):
        misses = rng.integers(-1, 1, 8)
        if manner == 0:
            values = rng.choice(levels, 8) + misses
        elif manner == 1:
            values = rng.choice(levels) + np.cumsum(rng.choice(slopes, 8) + misses)
        elif manner == 2:
            values = rng.integers(table.top + 1, size=8)
        else:  # One end of the range, held or leaping to the other.
            values = table.top * rng.integers(2, size=8 if manner == 3 else 1) * np.ones(8, int)
        stretches.append(np.repeat(values, table.every))
    joined: NDArray[np.int64] = np.concatenate(stretches)[:count].clip(0, table.top)
    return joined
