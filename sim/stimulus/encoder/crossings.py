"""Stimulus for the zero-crossing encoder."""

import numpy as np

from neurochip.chip_spec.encoder.crossings.spec import CrossingsSpec
from neurochip.chip_spec.encoder.pcm import HIGHEST_SHARE
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.stimulus.encoder.alone import milestones, stimulus
from neurochip.sim.stimulus.encoder.pcm import sound

__all__ = ["milestones", "stimulus", "words"]


def words(spec: Spec, count: int, rng: np.random.Generator) -> Words:
    """Sounds in the band, each held for a few dozen periods."""
    encoder = spec.table(CrossingsSpec)
    low, high = (min(hz / encoder.rate, HIGHEST_SHARE) for hz in encoder.band_hz)
    return sound(count, (low, high), int(min(24 / (low * high) ** 0.5, 8192)), rng)
