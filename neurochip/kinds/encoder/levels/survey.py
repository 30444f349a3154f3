"""What a sample of the training examples says of their channels: which matter, and their ranges."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from neurochip.chip_spec.encoder.levels.spec import MAX_COLUMNS
from neurochip.chip_spec.errors import InputError
from neurochip.formats.examples import Examples
from neurochip.formats.series import Floats, Series, numbered
from neurochip.kinds.encoder.levels.chip import held

_FEWEST_EXAMPLES, _MOST_EXAMPLES, _EXAMPLES_A_CLASS = 300, 600, 10
_MOST_CELLS = 1 << 23
_LONGEST_NAME = 100


@dataclass(frozen=True, eq=False)
class Survey:
    series: list[Floats]
    """(ticks, channels) for each example."""
    labels: NDArray[np.intp]
    columns: list[str]

    @classmethod
    def of(cls, examples: Examples, seed: int) -> Self:
        wanted = min(
            max(_EXAMPLES_A_CLASS * len(examples.classes), _FEWEST_EXAMPLES), _MOST_EXAMPLES
        )
        sample, series, cells = examples.sample(wanted, seed), list[Floats](), 0
        columns = _usual_columns(sample)
        for index, source in enumerate(sample):
            if cells > _MOST_CELLS:
                break
            try:
                series.append(_opening(Series(source, columns)))
            except InputError as error:
                raise sample.fault(index, error) from None
            cells += series[-1].size
        return cls(series, sample.labelled()[: len(series)], columns)

    def as_one_channel(self) -> Self:
        """A table, with each row taken for a series."""
        return replace(self, series=[row.T for row in self.series], columns=numbered(1))

    @cached_property
    def length(self) -> int:
        return int(np.median([len(values) for values in self.series]))

    @cached_property
    def ranges(self) -> dict[int, list[float]]:
        """For each channel that varies, nearly all its values and a quarter more on each side."""
        ranges = {}
        for channel in range(len(self.columns)):
            values = np.concatenate([series[:, channel] for series in self.series])
            values = values[np.abs(values) < 1e290]
            for share in (0.005, 0.0) if len(values) else ():
                low, high = np.quantile(values, [share, 1 - share]).tolist()
                if (room := (high - low) / 4) > max(1e-290, 1e-12 * abs(low)):
                    digits = 1 - math.floor(math.log10(room))
                    ranges[channel] = [round(low - room, digits), round(high + room, digits)]
                    break
        return ranges

    @cached_property
    def ranking(self) -> list[int]:
        """The channels that vary, first those whose summaries differ most between the classes."""
        channels = list(self.ranges)
        low, high = np.array([self.ranges[channel] for channel in channels]).reshape(-1, 2).T
        scaled = (((s[:, channels].clip(low, high) - low) / (high - low)) for s in self.series)
        summaries = np.array([_summaries(held(s, np.full(len(channels), 0.5))) for s in scaled])
        summaries -= summaries.mean(axis=0)
        groups = [summaries[self.labels == label] for label in np.unique(self.labels)]
        between = sum(len(group) * group.mean(axis=0) ** 2 for group in groups)
        explained = between / ((summaries**2).sum(axis=0) + 1e-12)
        return [channels[place] for place in np.argsort(-explained.max(axis=0), kind="stable")]


def _summaries(values: Floats) -> list[Any]:
    """Each channel's spread, its roughness, and its mean in each quarter."""
    quarters = np.array_split(np.repeat(values, 4 if len(values) < 4 else 1, axis=0), 4)
    roughness = np.abs(np.diff(values, axis=0, prepend=values[:1])).mean(axis=0)
    return [values.std(axis=0), roughness, *(quarter.mean(axis=0) for quarter in quarters)]


def _opening(series: Series) -> Floats:
    blocks, cells = [], 0
    for block in series.blocks():
        blocks.append(block)
        if (cells := cells + block.size) > _MOST_CELLS:
            break
    return np.concatenate(blocks)


def _usual_columns(sample: Examples) -> list[str]:
    """Those of most of the first examples, so that a message names the odd one out."""
    names: tuple[str, ...]
    if sample.modality == "table":
        count, names = len(np.asarray(sample[0])), ()
    else:
        seen: Counter[tuple[int, tuple[str, ...]]] = Counter()
        for index in range(min(len(sample), 9)):
            try:
                series = Series(sample[index])
            except InputError as error:
                raise sample.fault(index, error) from None
            seen[series.channels, tuple(series.names or ())] += 1
        [((count, names), _)] = seen.most_common(1)
    if count > MAX_COLUMNS:
        raise InputError(f"{sample.origin}: has {count:,} channels; the limit is {MAX_COLUMNS:,}")
    usable = {n.casefold() for n in names if n.isprintable() and 0 < len(n) <= _LONGEST_NAME}
    return list(names) if len(usable) == count else numbered(count)
