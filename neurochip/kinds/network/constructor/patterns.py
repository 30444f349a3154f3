"""Films as a list of pulses, in which patterns can be counted and compared with chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.formats.film import BLOCK_CELLS, Film, Integers
from neurochip.golden_model.jit import compiled

MAX_SEARCHED_PULSES = 1_000_000
_SEGMENT_TICKS = 1 << 14


class Window(NamedTuple):
    """A synapse in the making. Until its pattern is finished, `delay` may be negative."""

    source: int
    delay: int
    stretch: int


Pattern = tuple[Window, ...]


class Occurrences(NamedTuple):
    """For each time that a pattern occurs, the first and last tick with every window active."""

    first: Integers
    last: Integers


class Pulses:
    """Pulses sorted by tick, over `length` ticks."""

    def __init__(self, ticks: Integers, sources: Integers, inputs: int, length: int) -> None:
        self.ticks, self.sources, self.length = ticks, sources, length
        totals = np.bincount(sources, minlength=inputs)
        self.rates = totals / max(length, 1)
        order = np.argsort(sources.astype(np.int16), kind="stable")
        self._places = np.split(order, np.cumsum(totals)[:-1])
        self._times = [ticks[places] for places in self._places]

    @classmethod
    def of(cls, films: Sequence[Film], gap: int) -> "Pulses":
        """The films `gap` ticks apart; of very long ones, evenly spaced segments."""
        inputs = films[0].inputs
        stride = max(1, -(-sum(film.pulses for film in films) // MAX_SEARCHED_PULSES))
        segment = min(_SEGMENT_TICKS, 4 * BLOCK_CELLS // inputs)
        cells, offset, length = [np.zeros(0, np.int64)], 0, 0
        for film in films:
            for start in range(0, film.ticks, segment * stride):
                rows = film.window(start, min(start + segment, film.ticks))
                cells.append(np.flatnonzero(rows) + offset * inputs)
                offset += len(rows) + gap * (stride > 1)
                length += len(rows)
            offset += gap
        return cls(*np.divmod(np.concatenate(cells), inputs), inputs, length)

    def find(self, pattern: Pattern) -> Occurrences:
        rarest, *others = sorted(pattern, key=lambda window: self.rates[window.source])
        ticks = _active_ticks(self._times[rarest.source], rarest.delay, rarest.stretch)
        for source, delay, stretch in others:
            ticks = _keep_active(ticks, self._times[source], delay, stretch)
        return Occurrences(*_runs(ticks, max(window.stretch for window in pattern)))

    def expected(self, pattern: Pattern) -> float:
        """How many occurrences independent pulses at these rates would give."""
        rates = np.maximum(self.rates[[window.source for window in pattern]], 1e-12)
        stretches = np.array([window.stretch for window in pattern])
        active = 1 - (1 - rates) ** stretches
        continuing = np.prod(1 - rates * (1 - active) / active)
        return float(self.length * np.prod(active) * max(1 - continuing, 1 / stretches.max()))

    def company(self, found: Occurrences, delays: range, stretch: int) -> NDArray[np.int32]:
        """For each source and delay, how many occurrences one more window there would keep."""
        kept = np.zeros((len(self.rates), len(delays)), np.int32)
        _count_company(self.ticks, self.sources, *found, delays.start, stretch, kept)
        return kept

    def without(self, pattern: Pattern) -> "Pulses":
        """What is left when every occurrence has taken one pulse from each of its windows."""
        left, hits = np.ones(len(self.ticks), bool), self.find(pattern).first
        for source, delay, _ in pattern:
            latest = np.searchsorted(self._times[source], hits - delay, "right") - 1
            left[self._places[source][latest]] = False
        return Pulses(self.ticks[left], self.sources[left], len(self.rates), self.length)


@compiled()
def _active_ticks(times: Integers, delay: int, stretch: int) -> Integers:
    ticks, count = np.empty(len(times) * stretch, np.int64), 0
    for time in times:
        for tick in range(time + delay, time + delay + stretch):
            if count == 0 or tick > ticks[count - 1]:
                ticks[count] = tick
                count += 1
    return ticks[:count]


@compiled()
def _keep_active(ticks: Integers, times: Integers, delay: int, stretch: int) -> Integers:
    count = next_time = 0
    for tick in ticks:
        while next_time < len(times) and times[next_time] + delay + stretch <= tick:
            next_time += 1
        if next_time < len(times) and times[next_time] + delay <= tick:
            ticks[count] = tick
            count += 1
    return ticks[:count]


@compiled()
def _runs(ticks: Integers, longest: int) -> tuple[Integers, Integers]:
    """Runs of consecutive ticks. No one event lasts longer than the longest window."""
    first, last, count = np.empty_like(ticks), np.empty_like(ticks), 0
    for tick in ticks:
        if count == 0 or tick > last[count - 1] + 1 or tick >= first[count - 1] + longest:
            first[count] = tick
            count += 1
        last[count - 1] = tick
    return first[:count], last[:count]


@compiled()
def _count_company(
    ticks: Integers,
    sources: Integers,
    first: Integers,
    last: Integers,
    least_delay: int,
    stretch: int,
    kept: NDArray[np.int32],
) -> None:
    delays, oldest = kept.shape[1], 0
    counted_for = np.full(kept.shape, -1, np.int32)
    for index in range(len(first)):
        earliest = first[index] - (least_delay + delays - 1) - (stretch - 1)
        while oldest < len(ticks) and ticks[oldest] < earliest:
            oldest += 1
        for pulse in range(oldest, len(ticks)):
            high = last[index] - ticks[pulse] - least_delay
            if high < 0:
                break
            low = first[index] - ticks[pulse] - least_delay - (stretch - 1)
            for column in range(max(low, 0), min(high + 1, delays)):
                kept[sources[pulse], column] += counted_for[sources[pulse], column] != index
                counted_for[sources[pulse], column] = index
