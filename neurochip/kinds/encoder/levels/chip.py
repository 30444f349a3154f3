"""A running levels encoder, and the scaling of measurements into its words."""

from collections.abc import Iterator

import numpy as np

from neurochip.chip_spec.encoder.levels.spec import LevelsSpec
from neurochip.chip_spec.engine import Words
from neurochip.formats.series import Floats, Series, SeriesLike
from neurochip.kinds.encoder.chip import EncoderChip


class LevelsChip(EncoderChip):
    @staticmethod
    def read(table: LevelsSpec, source: SeriesLike) -> Iterator[Words]:
        """A CSV file or an array of (channels, ticks), and then `rest` quiet words.

        A measurement beyond its range is clipped. A missing one repeats the one before it, or
        before the first stands in the middle of the range.
        """
        places = {name: place for place, name in enumerate(table.data_columns)}
        used = [places[channel.column] for channel in table.channels]
        low, high = np.array([table.range_of(channel) for channel in table.channels]).T
        kind, last = np.min_scalar_type(table.top), (low + high) / 2
        for block in Series(source, table.data_columns).blocks():
            values = held(block[:, used], last)
            samples = np.rint((values.clip(low, high) - low) / (high - low) * table.top)
            yield {"samples": samples.astype(kind), "quiet": np.zeros(len(block), np.uint8)}
            last = values[-1]
        if table.rest:
            silence = np.zeros((table.rest, len(used)), kind)
            yield {"samples": silence, "quiet": np.ones(table.rest, np.uint8)}


def held(values: Floats, before: Floats) -> Floats:
    """(ticks, channels) with the value above in the place of each NaN. `before` is above all."""
    if not np.isnan(values).any():
        return values
    values = np.vstack([before, values])
    rows = np.where(np.isnan(values), 0, np.arange(len(values))[:, None])
    return np.take_along_axis(values, np.maximum.accumulate(rows), axis=0)[1:]
