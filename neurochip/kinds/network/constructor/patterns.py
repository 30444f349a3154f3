"""Films as a list of pulses, in which patterns can be counted and compared with chance."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache, reduce
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from neurochip.formats.film import BLOCK_CELLS, Film, Integers
from neurochip.kinds.network.constructor import kernels
from neurochip.kinds.network.constructor.kernels import Bits

MAX_SEARCHED_PULSES = 1_000_000
_SEGMENT_TICKS = 1 << 14
_KEPT_STREAMS = 32
_MARGIN = 2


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


class Ticks(NamedTuple):
    """The ticks at which every window of a pattern is active, as `kernels` holds them."""

    words: Integers
    bits: Bits

    def occurrences(self, pattern: Pattern) -> Occurrences:
        room, longest = np.bitwise_count(self.bits).sum(), max(w.stretch for w in pattern)
        return Occurrences(*kernels.runs(*self, int(room), longest))


class Pulses:
    """Pulses sorted by tick, over `length` ticks."""

    def __init__(self, ticks: Integers, sources: Integers, inputs: int, length: int) -> None:
        self.ticks, self.sources, self.length = ticks, sources, length
        totals = np.bincount(sources, minlength=inputs)
        self.rates = totals / max(length, 1)
        order = np.argsort(sources.astype(np.int16), kind="stable")
        self._places = np.split(order, np.cumsum(totals)[:-1])
        self._times = [ticks[places] for places in self._places]
        self._streams: dict[int, Bits] = {}

    @classmethod
    def of(cls, films: Sequence[Film], gap: int) -> "Pulses":
        """The films `gap` ticks apart; if they hold too many pulses, evenly spaced segments."""
        inputs = films[0].inputs
        stride = max(1, -(-sum(film.pulses for film in films) // MAX_SEARCHED_PULSES))
        cells, offset, length = [np.zeros(0, np.int64)], 0, 0
        for film, start, stop in islice(_segments(films), 0, None, stride):
            cells.append(np.flatnonzero(film.window(start, stop).view(bool)) + offset * inputs)
            offset += stop - start + gap * (stride > 1 or stop == film.ticks)
            length += stop - start
        ticks, sources = np.divmod(np.concatenate(cells), inputs)
        # No pattern reaches across a long silence, so it need take no room.
        return cls(np.cumsum(np.diff(ticks, prepend=0).clip(max=2 * gap)), sources, inputs, length)

    def find(self, pattern: Pattern) -> Occurrences:
        return self.ticks_of(pattern).occurrences(pattern)

    def ticks_of(self, pattern: Pattern) -> Ticks:
        rarest, *others = sorted(pattern, key=lambda window: self.rates[window.source])
        ticks = Ticks(*kernels.spread(self._times[rarest.source], rarest.delay, rarest.stretch))
        return reduce(self.narrowed, others, ticks)

    def narrowed(self, ticks: Ticks, window: Window) -> Ticks:
        return Ticks(*kernels.common(*ticks, self.active(window, ticks.words)))

    def active(self, window: Window, words: Integers) -> Bits:
        """The ticks of these words at which a window is active."""
        source, delay, stretch = window
        if source not in self._streams:
            if len(self._streams) == _KEPT_STREAMS:
                self._streams.clear()
            self._streams[source] = kernels.stream(self._times[source])
        return kernels.window(self._streams[source], words, delay, stretch)

    def expected(self, pattern: Pattern) -> float:
        """How many occurrences independent pulses at these rates would give."""
        return _expected(self.length, tuple((self.rates[s], stretch) for s, _, stretch in pattern))

    def company(self, found: Occurrences, delays: range, stretch: int) -> NDArray[np.int32]:
        """For each source and delay, how many occurrences one more window there would keep."""
        steps = np.zeros((len(self.rates), len(delays) + 1), np.int32)
        kernels.company(self.ticks, self.sources, self._gaps, *found, delays.start, stretch, steps)
        return np.cumsum(steps[:, :-1], axis=1, dtype=np.int32)

    def without(self, pattern: Pattern) -> "Pulses":
        """What is left when every occurrence has taken one pulse from each of its windows."""
        left, hits = np.ones(len(self.ticks), bool), self.find(pattern).first
        for source, delay, _ in pattern:
            latest = np.searchsorted(self._times[source], hits - delay, "right") - 1
            left[self._places[source][latest]] = False
        return Pulses(self.ticks[left], self.sources[left], len(self.rates), self.length)

    @cached_property
    def _gaps(self) -> Integers:
        return kernels.gaps(self.ticks, self.sources, len(self.rates))


class Vicinity:
    """Counts patterns that differ little from one another, looking only where they can occur."""

    def __init__(self, pulses: Pulses) -> None:
        self._pulses = pulses
        self._wider: Pattern = ()

    def count(self, pattern: Pattern) -> int:
        # A pattern with a window inside each of the wider ones occurs only where that does.
        if not self._wider or not all(any(_inside(w, o) for w in pattern) for o in self._wider):
            self._wider = tuple(Window(s, d - _MARGIN, k + 2 * _MARGIN) for s, d, k in pattern)
            self._words = self._pulses.ticks_of(self._wider).words
            self._active: dict[Window, Bits] = {}
        for window in set(pattern) - self._active.keys():
            self._active[window] = self._pulses.active(window, self._words)
        bits = reduce(np.bitwise_and, (self._active[window] for window in pattern))
        return len(Ticks(*kernels.common(self._words, bits, bits)).occurrences(pattern).first)


def _inside(window: Window, outer: Window) -> bool:
    later = window.delay - outer.delay
    return window.source == outer.source and 0 <= later <= outer.stretch - window.stretch


def _segments(films: Iterable[Film]) -> Iterator[tuple[Film, int, int]]:
    for film in films:
        size = min(_SEGMENT_TICKS, 4 * BLOCK_CELLS // film.inputs)
        for start in range(0, film.ticks, size):
            yield film, start, min(start + size, film.ticks)


@lru_cache(1024)
def _expected(length: int, windows: tuple[tuple[float, int], ...]) -> float:
    rates, stretches = (np.array(column) for column in zip(*windows, strict=True))
    rates = np.maximum(rates, 1e-12)
    active = 1 - (1 - rates) ** stretches
    continuing = np.prod(1 - rates * (1 - active) / active)
    return float(length * np.prod(active) * max(1 - continuing, 1 / stretches.max()))
