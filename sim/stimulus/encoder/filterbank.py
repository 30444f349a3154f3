"""Stimulus for the filter-bank encoder."""

import numpy as np

from neurochip.chip_spec.encoder.filterbank.spec import FilterbankSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.stimulus.encoder.alone import milestones, stimulus
from neurochip.sim.stimulus.encoder.pcm import sound

__all__ = ["milestones", "stimulus", "words"]


def words(spec: Spec, count: int, rng: np.random.Generator) -> Words:
    """Sounds among the bands, each held for a few frames."""
    encoder = spec.table(FilterbankSpec)
    low, high = encoder.band_hz
    return sound(count, (low, high), encoder.rate, 3 * encoder.frame, rng)
