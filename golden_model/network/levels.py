"""Thresholds on measurements: for the levels encoder, a table's columns and a plant's sensors."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray


class Ranges:
    """Ranges as `Level.ranges` gives them: the least value inside, and the least too high."""

    def __init__(self, bounds: Iterable[tuple[float, float]]) -> None:
        self._low, high = np.array(list(bounds), np.float64).T[..., None].copy()
        # A range with no upper end takes in infinity too.
        self._top = np.where(high == np.inf, high, np.nextafter(high, -np.inf))

    def contain(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        """(ranges, rows), for values of (rows,) or (ranges, rows). NaN is in no range."""
        return (values >= self._low) & (values <= self._top)
