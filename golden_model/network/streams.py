"""What the network's kernels share: words of 64 ticks, the tables of the wiring, and the count.

Bit t of a *word* is a signal at tick t. `streams[s, w]` is word w of source s; for a neuron,
bit t is the result of tick t, O[t+1].
"""

from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray

from neurochip.golden_model.jit import compiled

Array = NDArray[Any]
Word = Any
int64: Any = types.int64
uint64: Any = types.uint64  # An unsigned index also spares numba its check for negative ones.
leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros

SYNAPSE = np.dtype([("source", "u4"), ("lag", "u4"), ("stretch", "u4"), ("invert", "u4")])
NEURON = np.dtype(
    [
        ("first_synapse", "u4"),
        ("end_synapse", "u4"),
        ("digits", "u4"),  # of the number of synapses
        ("taps", "u4"),  # the sum of their stretches
        ("first_need", "u4"),
        ("last_need", "u4"),
        ("first_reader", "u4"),
        ("end_reader", "u4"),
        ("train_at", "i4"),
        ("count_max", "i4"),
        ("recovery", "i4"),
        ("gate", "i4"),  # -1 for none
        ("gate_lag", "u4"),
        ("clears", "?"),
        ("shows_formed", "?"),
    ],
    align=True,
)

NONE, ONE, ALL = np.uint64(0), np.uint64(1), ~np.uint64(0)

# Nothing compiled here allocates, and reference counting would cost more than the arithmetic.
stage = compiled(nogil=True, forceinline=True, _nrt=False)


@stage
def late(before: Word, word: Word, lag: Any) -> Word:
    """`word`, 0 to 63 ticks late."""
    return word << uint64(lag) | before >> ONE >> (uint64(63) - uint64(lag))


@stage
def delayed(streams: Array, w: int, source: int, lag: int) -> Word:
    """Word `w` of a source, `lag` ticks late."""
    row, shift = uint64(w) - (uint64(lag) >> uint64(6)), uint64(lag) & uint64(63)
    return late(streams[uint64(source), row - ONE], streams[uint64(source), row], shift)


@stage
def need_at(needs: Array, neuron: Any, count: int) -> Any:
    return needs[uint64(min(neuron.first_need + count, neuron.last_need))]


@stage
def counted(count: Any, gains: Any, leaks: Any, train_at: Any, count_max: Any) -> Any:
    """N[t+1], where `gains` is a hit that is learned. With no branch, it vectorises."""
    rises, falls = gains & (count < count_max), leaks & ~gains & (count != 0) & (count < train_at)
    return np.uint16(count + rises - falls)
