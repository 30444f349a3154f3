"""What stands before the chip: the converter from a plant's measurements to integer samples."""

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.sensors.spec import SensorsSpec


class Converter:
    def __init__(self, table: SensorsSpec) -> None:
        pairs = [sensor.conversion(table.sample_bits) for sensor in table.sensors]
        self._zeros, self._gains = np.array(pairs).T.copy()
        self._top = float((1 << table.sample_bits) - 1)
        self._ends = self._zeros + (self._top + 1) / self._gains

    def samples(self, measurements: NDArray[np.float64]) -> NDArray[np.int64]:
        """For (rows, sensors). A measurement beyond its range counts as the end of it."""
        within = np.minimum(np.maximum(measurements, self._zeros), self._ends)
        samples = np.minimum((within - self._zeros) * self._gains, self._top)
        return np.asarray(samples, np.int64)
