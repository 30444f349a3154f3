"""Finding the patterns that recur in films, with no labels.

A pattern *grows* from one input, a window at a time, always by the window whose pulses accompany
it most beyond chance. The best grown pattern is *tuned* and kept, and its pulses are taken out of
the film, so that its parts and shifts are not found again. That repeats until only noise is left.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from neurochip.formats.film import Integers
from neurochip.kinds.network.constructor.patterns import (
    Occurrences,
    Pattern,
    Pulses,
    Vicinity,
    Window,
)

_SIGNIFICANCE_NATS = 9.0
"""How far past the best of all windows tried in pure noise a window must be."""
_LONGER_IF_SHARE = 0.6
"""A longer pattern wins with this share of a shorter one's gain: they may have a common stem."""
_SAME_IF_SHARE = 0.95
_HOLE_DEPTH = 5
_FALSE_HIT_COST = 4.0
_LEAST_RATIO_TO_CHANCE = 2.0


@dataclass(frozen=True)
class Search:
    """The bounds on a pattern, and how often it must occur."""

    span: int
    max_synapses: int
    max_stretch: int
    least_occurrences: int

    def patterns(self, pulses: Pulses) -> Iterator[Pattern]:
        """Patterns, the one that explains most first, each with its least delay 0."""
        stretches = sorted({1, 2, 3, *(1 + 2**k for k in range(2, 10)), self.max_stretch})
        # Removing pulses seldom raises a gain, so an old gain serves as a bound on the new one.
        seeds = [
            (-math.inf, source, stretch)
            for source in np.flatnonzero(pulses.rates).tolist()
            for stretch in stretches
            if stretch <= self.max_stretch
        ]
        whole = pulses
        kept: list[Integers] = []
        while seeds:
            _, source, stretch = heapq.heappop(seeds)
            gain, pattern = self._grow(pulses, Window(source, 0, stretch))
            if not pattern:
                continue
            if not seeds or gain >= -seeds[0][0]:
                pattern = self._tune(pulses, pattern)
                if one_side := self._cut_at_hole(pulses, pattern):
                    widest = max(window.stretch for window in one_side)
                    pattern = replace(self, max_stretch=widest)._tune(pulses, one_side)
                pulses = pulses.without(pattern)
                # What stands out among the leftovers may be commonplace in the whole film.
                hits = whole.find(pattern := _from_its_end(pattern)).first
                stands_out = len(hits) >= _LEAST_RATIO_TO_CHANCE * whole.expected(pattern)
                if stands_out and not any(self._alike(hits, other) for other in kept):
                    kept.append(hits)
                    yield pattern
            heapq.heappush(seeds, (-gain, source, stretch))

    def _alike(self, hits: Integers, other: Integers) -> bool:
        """Whether a neuron with the hits `other` already does the same work."""
        if not len(other) * _SAME_IF_SHARE <= len(hits) <= len(other) / _SAME_IF_SHARE:
            return False
        bounds = np.searchsorted(other, [hits - self.max_stretch + 1, hits + self.max_stretch])
        return bool(np.mean(bounds[0] < bounds[1]) >= _SAME_IF_SHARE)

    def _grow(self, pulses: Pulses, seed: Window) -> tuple[float, Pattern]:
        """The best pattern that starts from `seed`, and its gain in nats over chance."""
        pattern: Pattern = (seed,)
        ticks = pulses.ticks_of(pattern)
        found, stages = ticks.occurrences(pattern), []
        while len(pattern) < self.max_synapses and (
            more := self._companion(pulses, pattern, found)
        ):
            pattern, ticks = (*pattern, more), pulses.narrowed(ticks, more)
            found = ticks.occurrences(pattern)
            count, chance = len(found.first), max(pulses.expected(pattern), 1e-300)
            if count >= max(self.least_occurrences, _LEAST_RATIO_TO_CHANCE * chance):
                stages.append((count * (math.log(count) - math.log(chance) - 1) + chance, pattern))
        best = max((gain for gain, _ in stages), default=0.0)
        good = [pattern for gain, pattern in stages if gain >= _LONGER_IF_SHARE * best]
        return best, good[-1] if good else ()

    def _companion(self, pulses: Pulses, pattern: Pattern, found: Occurrences) -> Window | None:
        """The window that is active with `pattern` most beyond chance, if one really is."""
        count, stretch = len(found.first), pattern[0].stretch
        used = [window.delay for window in pattern]
        delays = range(max(used) - self.span + 1, min(used) + self.span)
        if count < self.least_occurrences:
            return None
        kept = pulses.company(found, delays, stretch)
        for source, delay, _ in pattern:  # One pulse must not serve two windows.
            column = delay - delays.start
            kept[source, max(0, column - stretch + 1) : column + stretch] = 0
        chance = 1 - (1 - pulses.rates) ** (stretch + np.mean(found.last - found.first))
        # In a burst everything accompanies everything, so chance rises with the local activity.
        chance *= max(1, kept.mean() / (count * chance.mean()))
        chance = np.clip(chance, 1e-12, 1 - 1e-12)
        most = kept.max(axis=1)
        share = np.clip(most / count, chance, 1 - 1e-12)
        nats = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
        nats[most < self.least_occurrences] = 0
        source = int(nats.argmax())
        # A short, clean film cannot give much evidence, but there the company never fails.
        margin = _SIGNIFICANCE_NATS if most[source] < count else 0
        if count * nats[source] < margin + math.log(kept.size):
            return None
        return Window(source, delays[int(kept[source].argmax())], stretch)

    def _tune(self, pulses: Pulses, pattern: Pattern) -> Pattern:
        """Move the windows' edges while that catches more occurrences than it admits by chance."""
        vicinity = Vicinity(pulses)
        start = vicinity.count(pattern)

        def worth(candidate: Pattern) -> float:
            count = vicinity.count(candidate)
            ticks = sum(window.stretch for window in candidate)
            cost = _FALSE_HIT_COST * pulses.expected(candidate) + ticks * (0.5 + start / 500)
            return count - cost if count >= self.least_occurrences else -math.inf

        while (best := max([pattern, *self._neighbours(pattern)], key=worth)) != pattern:
            pattern = best
        return pattern

    def _cut_at_hole(self, pulses: Pulses, pattern: Pattern) -> Pattern:
        """A window with an idle middle has joined two patterns. Returns one, or else nothing."""
        for index, (source, delay, stretch) in enumerate(pattern):
            others = (*pattern[:index], *pattern[index + 1 :])
            slices = [(*others, Window(source, delay + k, 1)) for k in range(stretch)]
            counts = [*map(Vicinity(pulses).count, slices)] if stretch > 2 else []
            for k in range(1, stretch - 1):
                lesser_side = min(max(counts[:k]), max(counts[k + 1 :]))
                if lesser_side >= max(self.least_occurrences, _HOLE_DEPTH * counts[k]):
                    return slices[counts.index(max(counts))]
        return ()

    def _neighbours(self, pattern: Pattern) -> Iterator[Pattern]:
        for index, (source, delay, stretch) in enumerate(pattern):
            others = (*pattern[:index], *pattern[index + 1 :])
            for later, longer in (0, 1), (0, -1), (1, -1), (-1, 1), (1, 0), (-1, 0):
                moved = Window(source, delay + later, stretch + longer)
                if 1 <= moved.stretch <= self.max_stretch and self._fits(moved, others):
                    yield (*others, moved)

    def _fits(self, window: Window, others: Pattern) -> bool:
        return all(
            abs(window.delay - delay) < self.span
            and not (source == window.source and -window.stretch < window.delay - delay < stretch)
            for source, delay, stretch in others
        )


def _from_its_end(pattern: Pattern) -> Pattern:
    least = min(window.delay for window in pattern)
    shifted = (window._replace(delay=window.delay - least) for window in pattern)
    return tuple(sorted(shifted, key=lambda window: (-window.delay, window.source)))
