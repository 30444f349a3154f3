"""Sensors alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.sensors.spec import SensorsSpec
from neurochip.chip_spec.engine import Words
from neurochip.formats.samples import sample_words
from neurochip.formats.series import Series, SeriesLike
from neurochip.golden_model.encoder.sensors.sampling import Converter
from neurochip.kinds.encoder.chip import EncoderChip
from neurochip.kinds.encoder.levels.chip import held


class SensorsChip(EncoderChip):
    @staticmethod
    def read(table: SensorsSpec, source: SeriesLike) -> Iterator[Words]:
        """A CSV file or an array of (sensors, steps). A missing reading repeats the one before."""
        converter = Converter(table)
        last = np.mean([sensor.range for sensor in table.sensors], axis=1)
        for block in Series(source, table.names).blocks():
            values = held(block, last)
            yield {"samples": converter.samples(values)}
            last = values[-1]

    def encode(self, source: Any) -> NDArray[Any]:
        """The levels, as (steps, sensors)."""
        blocks = map(self.engine.process, sample_words(self.spec, source))
        return np.concatenate([block["levels"] for block in blocks])
