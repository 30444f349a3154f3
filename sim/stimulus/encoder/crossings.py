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
    low, high = (min(hz, HIGHEST_SHARE * encoder.rate) for hz in encoder.band_hz)
    scene = min(24 * encoder.rate / (low * high) ** 0.5, 8192)
    return sound(count, (low, high), encoder.rate, int(scene), rng)
