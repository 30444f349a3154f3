"""Stimulus for the sensors: samples on each side of every edge, at the ends, and anywhere."""

import numpy as np

from neurochip.chip_spec.encoder.sensors.spec import SensorsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.spec import Spec
from neurochip.sim.stimulus.encoder.alone import milestones, stimulus

__all__ = ["milestones", "stimulus", "words"]


def words(spec: Spec, count: int, rng: np.random.Generator) -> Words:
    table, columns = spec.table(SensorsSpec), []
    top = (1 << table.sample_bits) - 1
    for sensor, thresholds in zip(table.sensors, table.thresholds, strict=True):
        near = rng.choice(thresholds or sensor.levels + 1, count) - rng.integers(2, size=count)
        ways = near, rng.integers(top + 1, size=count), top * rng.integers(2, size=count)
        columns.append(np.choose(rng.choice(3, count, p=[0.8, 0.1, 0.1]), ways).clip(0, top))
    return {"samples": np.stack(columns, axis=1), "learn": np.ones(count, bool)}
