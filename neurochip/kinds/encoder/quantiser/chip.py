"""A running quantiser, and the host's part: from readings to integer samples."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.quantiser.spec import COUNTS_A_BIN, QuantiserSpec
from neurochip.chip_spec.engine import Words
from neurochip.formats.readings import read_readings
from neurochip.formats.samples import sample_words
from neurochip.kinds.encoder.chip import EncoderChip


def samples_of(quantiser: QuantiserSpec, values: NDArray[np.float64]) -> NDArray[np.int64]:
    """The nearest sample to each reading, or 0 for a missing one."""
    with np.errstate(over="ignore"):
        if quantiser.scale:
            counts = values * quantiser.scale
        else:
            share = (values - quantiser.low) / (quantiser.high - quantiser.low)
            counts = share * (quantiser.bins * COUNTS_A_BIN)
    return np.nan_to_num(np.rint(counts).clip(*quantiser.sample_range)).astype(np.int64)


class QuantiserChip(EncoderChip):
    """Takes a CSV file, a .npy file, a frame or a list of numbers."""

    @staticmethod
    def read(table: QuantiserSpec, source: Any) -> Iterator[Words]:
        """A missing reading has no word."""
        for values, _ in read_readings(source, table.column):
            yield {"sample": samples_of(table, values[~np.isnan(values)])}

    def encode(self, source: Any) -> NDArray[Any]:
        """The symbol of each reading that is not missing."""
        blocks = map(self.engine.process, sample_words(self.spec, source))
        return np.concatenate([block["symbol"] for block in blocks])
