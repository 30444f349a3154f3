"""Samples that repeat as a stream does, that sit on every edge, and that fill the port."""

import numpy as np

from neurochip.chip_spec.encoder.quantiser.spec import QuantiserSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.stimulus.encoder.alone import milestones, stimulus
from neurochip.sim.stimulus.near import around

__all__ = ["milestones", "stimulus", "words"]


def words(spec: Spec, count: int, rng: np.random.Generator) -> Words:
    """A short cycle over and over, broken by stretches of edge cases and of noise."""
    quantiser = spec.table(QuantiserSpec)
    least, most = quantiser.sample_range
    edges = np.array([least, *quantiser.edges, most])

    def near_edges(size: int) -> np.ndarray:
        return around(rng.choice(edges, size), quantiser.sample_bits, rng)

    cycle = np.resize(near_edges(int(rng.integers(2, 12))), count)
    scenes = np.repeat(rng.choice(3, count // 24 + 1, p=[0.25, 0.7, 0.05]), 24)[:count]
    samples = np.choose(scenes, [cycle, near_edges(count), rng.integers(least, most + 1, count)])
    return {"sample": samples.clip(least, most)}


def with_samples(spec: Spec, words: Words, rng: np.random.Generator) -> Words:
    """An automaton's words, with a sample at either edge of each symbol's bin, or inside it."""
    quantiser = spec.table(QuantiserSpec)
    least, most = quantiser.sample_range
    edges = np.array([least, *quantiser.edges, most + 1])
    symbols = np.minimum(words["symbol"], quantiser.symbols - 1)
    low, high = edges[symbols], np.maximum(edges[symbols + 1] - 1, edges[symbols])
    choices = low, high, rng.integers(low, high + 1)
    return words | {"sample": np.choose(rng.integers(3, size=len(low)), choices).clip(least, most)}
