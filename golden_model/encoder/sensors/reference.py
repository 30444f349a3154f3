"""The sensors' equation in plain Python."""

import numpy as np

from neurochip.chip_spec.encoder.sensors.spec import SensorsSpec
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.stage import Stage
from neurochip.golden_model.encoder.stateless import Stateless


class SensorsReference(Stateless):
    """A `Model` with no state. In: `samples`. Out: `levels`."""

    def __init__(self, stage: Stage[SensorsSpec]) -> None:
        self.table = stage.table

    def level(self, sensor: int, sample: int) -> int:
        """How many edges the sample has reached; with no edges, the sample itself."""
        if thresholds := self.table.thresholds[sensor]:
            return sum(sample >= threshold for threshold in thresholds)
        return min(sample, self.table.sensors[sensor].levels - 1)

    def process(self, words: Words) -> Words:
        rows = np.asarray(words["samples"]).tolist()
        levels = [[self.level(*reading) for reading in enumerate(row)] for row in rows]
        return {"levels": np.array(levels, np.int64).reshape(-1, len(self.table.sensors))}
