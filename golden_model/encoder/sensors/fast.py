"""The sensors as one table of every sample's level."""

import numpy as np

from neurochip.chip_spec.encoder.sensors.spec import SensorsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.encoder.sensors.reference import SensorsReference


class SensorsModel(SensorsReference):
    def __init__(self, stage: Stage[SensorsSpec]) -> None:
        super().__init__(stage)
        table, samples = stage.table, np.arange(1 << stage.table.sample_bits)
        levels = [
            np.searchsorted(thresholds, samples, side="right")
            if thresholds
            else np.minimum(samples, sensor.levels - 1)
            for sensor, thresholds in zip(table.sensors, table.thresholds, strict=True)
        ]
        self._levels = np.concatenate(levels).astype(np.uint16)
        self._starts = np.arange(len(levels)) << table.sample_bits

    def process(self, words: Words) -> Words:
        return {"levels": self._levels.take(self._starts + np.asarray(words["samples"], np.int64))}
