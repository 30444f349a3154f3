"""The constructor's inner loops.

A set of ticks is two arrays: `words`, rising, and for each its `bits`. Tick t is bit t % 64 of
word t // 64, and may be negative.
"""

import numpy as np
from numpy.typing import NDArray

from neurochip.formats.film import Integers
from neurochip.golden_model.jit import compiled
from neurochip.golden_model.network.streams import ALL, NONE, ONE, late, trailing_zeros, uint64

Bits = NDArray[np.uint64]


@compiled()
def stream(times: Integers) -> Bits:
    """Every word of a source's pulses, between two empty ones."""
    bits = np.zeros((times[-1] >> 6 if len(times) else 0) + 3, np.uint64)
    for time in times:
        bits[uint64((time >> 6) + 1)] |= ONE << uint64(time & 63)
    return bits


@compiled()
def spread(times: Integers, delay: int, stretch: int) -> tuple[Integers, Bits]:
    """The ticks at which a window on these pulses is active."""
    room = len(times) * (2 + (stretch >> 6)) + 1
    words, bits = np.empty(room, np.int64), np.empty(room, np.uint64)
    count, word, held = NONE, -(1 << 40), NONE
    for time in times:
        start, stop = max(time + delay, 64 * word), time + delay + stretch
        while start < stop:
            ticks = min(stop - start, 64 - (start & 63))
            fresh, word = start >> 6 != word, start >> 6
            held = (NONE if fresh else held) | ALL >> uint64(64 - ticks) << uint64(start & 63)
            count += uint64(fresh)
            words[count], bits[count] = word, held
            start += ticks
    return words[1 : count + ONE], bits[1 : count + ONE]


@compiled()
def window(source: Bits, words: Integers, delay: int, stretch: int) -> Bits:
    """For each of `words`, the ticks at which a window on a `stream` is active."""
    bits, end = np.zeros(len(words), np.uint64), len(source) - 1
    now, before = np.empty_like(bits), np.empty_like(bits)
    for lag in range(delay, delay + stretch):
        if lag == delay or lag & 63 == 0:
            for k in range(uint64(len(words))):
                row = words[k] - (lag >> 6)
                before[k] = source[uint64(min(max(row, 0), end))]
                now[k] = source[uint64(min(max(row + 1, 0), end))]
        for k in range(uint64(len(words))):
            bits[k] |= late(before[k], now[k], lag & 63)
    return bits


@compiled()
def common(words: Integers, some: Bits, others: Bits) -> tuple[Integers, Bits]:
    """The ticks that are in both, with no empty word."""
    kept, bits, count = np.empty_like(words), np.empty_like(some), NONE
    for k in range(uint64(len(words))):
        both = some[k] & others[k]
        kept[count], bits[count] = words[k], both
        count += uint64(both != NONE)
    return kept[:count], bits[:count]


@compiled()
def runs(words: Integers, bits: Bits, room: int, longest: int) -> tuple[Integers, Integers]:
    """The first and last tick of each run. No one event lasts longer than the longest window."""
    first, last, count = np.empty(room, np.int64), np.empty(room, np.int64), 0
    for k in range(len(words)):
        left = bits[k]
        while left:
            tick, left = 64 * words[k] + np.int64(trailing_zeros(left)), left & (left - ONE)
            if count == 0 or tick > last[count - 1] + 1 or tick >= first[count - 1] + longest:
                first[count] = tick
                count += 1
            last[count - 1] = tick
    return first[:count], last[:count]


@compiled()
def gaps(ticks: Integers, sources: Integers, inputs: int) -> Integers:
    """For each pulse, the ticks since the one before it from the same source."""
    since, latest = np.empty_like(ticks), np.full(inputs, -(1 << 40))
    for k in range(uint64(len(ticks))):
        since[k], latest[sources[k]] = ticks[k] - latest[sources[k]], ticks[k]
    return since


@compiled()
def company(
    ticks: Integers,
    sources: Integers,
    since: Integers,
    first: Integers,
    last: Integers,
    least_delay: int,
    stretch: int,
    steps: NDArray[np.int32],
) -> None:
    """A pulse keeps an occurrence for a range of delays: mark where each range starts and stops.

    It stops short where that of the pulse before begins, so that no occurrence counts twice.
    """
    delays, oldest, end = steps.shape[1] - 1, NONE, uint64(len(ticks))
    for index in range(len(first)):
        lead, lag = first[index] - least_delay - (stretch - 1), last[index] - least_delay
        while oldest < end and ticks[oldest] <= lead - delays:
            oldest += ONE
        pulse = oldest
        while pulse < end and ticks[pulse] <= lag:
            low, source = lead - ticks[pulse], uint64(sources[pulse])
            stop = min(low + min(lag - lead + 1, since[pulse]), delays)
            steps[source, uint64(max(low, 0))] += 1
            steps[source, uint64(max(stop, 0))] -= 1
            pulse += ONE
