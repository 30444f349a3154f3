"""The neuron's equations, computed for 64 ticks at a time.

Bit t of a *word* is a signal at tick t. `streams[w, s]` is word w of source s; for a neuron,
bit t is the result of tick t, O[t+1]. A neuron goes through three stages:

    windows    a_i[t] = s_i[t-delay-k] for any k below stretch, from the latest clearing on
    sums       how many a_i[t] are 1, as binary digits with a word for each digit
    counting   b, N, l, c and O, from one event to the next

A neuron that reads a later one, or itself, cannot know that word yet. It takes it as silent, and
is computed again whenever a word that it reads changes. A tick depends only on earlier ticks, so
each round settles at least one more, and the end is the one solution of the equations.
"""

from typing import Any

import numpy as np
from numba import types
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray

from neurochip.golden_model.jit import compiled

Array = NDArray[Any]
Word = Any
uint64: Any = types.uint64  # An unsigned index also spares numba its check for negative ones.
leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros

SYNAPSE = np.dtype([("source", "u4"), ("lag", "u4"), ("stretch", "u4"), ("invert", "u4")])
NEURON = np.dtype(
    [
        ("first_synapse", "u4"),
        ("end_synapse", "u4"),
        ("digits", "u4"),  # of the number of synapses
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
EVEN = np.uint64(0x5555555555555555)
LONG_AGO = -(1 << 20)

# Nothing compiled here allocates, and reference counting would cost more than the arithmetic.
stage = compiled(nogil=True, forceinline=True, _nrt=False)


@stage
def _from_tick(tick: int) -> Word:
    """Ones from bit `tick` on."""
    return ALL << uint64(max(tick, 0)) if tick < 64 else NONE


@stage
def _delayed(streams: Array, w: int, source: int, lag: int) -> Word:
    """Word `w` of a source, `lag` ticks late."""
    row, shift = uint64(w) - (uint64(lag) >> uint64(6)), uint64(lag) & uint64(63)
    older = streams[row - ONE, uint64(source)] >> ONE >> (uint64(63) - shift)
    return streams[row, uint64(source)] << shift | older


@stage
def _window(streams: Array, w: int, synapse: Any, cleared_at: int) -> Word:
    """a_i. A pulse k ticks into its stretch counts only from k ticks after the clearing."""
    active = NONE
    for k in range(synapse.stretch):
        pulses = _delayed(streams, w, synapse.source, synapse.lag + k)
        active |= pulses if cleared_at == LONG_AGO else pulses & _from_tick(cleared_at + k)
    return ~active if synapse.invert else active


@stage
def _sum(
    streams: Array, w: int, neuron: Any, synapses: Array, cleared_at: int, sums: Array
) -> None:
    """Add the windows up, all 64 ticks at once, in a ripple of half adders."""
    ones = twos = fours = NONE  # The low digits stay in registers.
    for digit in range(3, neuron.digits):
        sums[uint64(digit)] = NONE
    for index in range(neuron.first_synapse, neuron.end_synapse):
        carry = _window(streams, w, synapses[uint64(index)], cleared_at)
        ones, carry = ones ^ carry, ones & carry
        twos, carry = twos ^ carry, twos & carry
        fours, carry = fours ^ carry, fours & carry
        for digit in range(3, neuron.digits):
            sums[uint64(digit)], carry = sums[uint64(digit)] ^ carry, sums[uint64(digit)] & carry
    sums[0], sums[1], sums[2] = ones, twos, fours


@stage
def _at_least(sums: Array, digits: int, need: int) -> Word:
    """The ticks at which the sum is `need` or more."""
    enough = ALL
    for digit in range(digits):
        word = sums[uint64(digit)]
        enough = word & enough if need >> digit & 1 else word | enough
    return enough


@stage
def _every_other(ticks: Word) -> Word:
    """The first, third, fifth ... tick of each run of ones."""
    even_starts = ticks & ~(ticks << ONE) & EVEN
    even_runs = ticks & ~(ticks + even_starts)
    return even_runs & EVEN | ticks & ~even_runs & ~EVEN


@stage
def _count(
    streams: Array,
    w: int,
    neuron: Any,
    synapses: Array,
    needs: Array,
    sums: Array,
    clock: tuple[int, Word, Word],
    count: int,
    recovering: int,
) -> tuple[Word, int, int]:
    """One neuron over one word: its output, and its count and recovery after the last tick."""
    ticks, learns, leaks = clock
    live = ~_from_tick(ticks)
    reset_at = recovering - neuron.recovery if recovering else LONG_AGO  # u, or the latest c
    fired, formed = NONE, ALL if count >= neuron.train_at else NONE
    t: Any = 0
    summed = False
    while t < ticks:
        if not summed:
            if neuron.clears:
                _sum(streams, w, neuron, synapses, reset_at, sums)
            else:
                _sum(streams, w, neuron, synapses, LONG_AGO, sums)
            summed = True
        need = needs[uint64(min(neuron.first_need + count, neuron.last_need))]
        masked = not neuron.clears and reset_at == t
        hits = _at_least(sums, neuron.digits, need) & live & _from_tick(t + masked)
        if not neuron.clears and count == neuron.count_max:
            # Nothing is left to learn, so only the mask stands between hits and spikes.
            fired |= _every_other(hits)
            reset_at = 64 - np.int64(leading_zeros(fired)) if fired else reset_at
            break
        events = hits | (leaks & _from_tick(t) if 0 < count < neuron.train_at else NONE)
        if not events:
            break
        t = np.int64(trailing_zeros(events))
        now = ONE << uint64(t)
        if hits & now:
            count = min(count + (learns & now != NONE), neuron.count_max)
            if count >= neuron.train_at:
                fired |= now
                formed |= _from_tick(t)
            if neuron.clears or count >= neuron.train_at:
                reset_at = t + 1
                summed = not (neuron.clears and neuron.recovery)
        else:
            count -= 1
        t += 1
    output = formed & live if neuron.shows_formed else fired
    if neuron.gate >= 0:
        output &= _delayed(streams, w, neuron.gate, neuron.gate_lag)
    return output, count, max(0, reset_at + neuron.recovery - ticks)


@stage
def _take_inputs(pulses: Array, start: int, ticks: int, words: Array) -> None:
    words[:] = NONE
    for t in range(ticks):
        for source in range(pulses.shape[1]):
            words[uint64(source)] |= uint64(pulses[uint64(start + t), uint64(source)]) << uint64(t)


@stage
def _take_clock(learn: Array, leak_period: int, leak_phase: Array) -> tuple[int, Word, Word]:
    """The number of ticks, those that learn, and those that leak."""
    learns = leaks = NONE
    for t in range(len(learn)):
        learns |= uint64(learn[t]) << uint64(t)
    for t in range(len(learn) if leak_period else 0):
        leak_phase[0] += learn[t]
        if leak_phase[0] == leak_period:
            leak_phase[0] = 0
            leaks |= ONE << uint64(t)
    return len(learn), learns, leaks


def scratch(neurons: int) -> tuple[Array, Array, Array, Array]:
    """The working arrays of `run`."""
    after = np.zeros((2, neurons), np.int32)
    return np.zeros(16, np.uint64), np.zeros(neurons, np.bool_), after[0], after[1]


@stage
def run(
    pulses: Array,
    learn: Array,
    wiring: tuple[Array, Array, Array, Array, Array, int],
    state: tuple[Array, Array, Array, Array],
    work: tuple[Array, Array, Array, Array],
    spikes: Array,
) -> None:
    """Advance `state` over the ticks of `pulses`, and fill `spikes[w, output]`."""
    neurons, synapses, needs, readers, outputs, leak_period = wiring
    streams, counts, recovering, leak_phase = state
    inputs, w = pulses.shape[1], len(streams) - 1  # The last row is the present word.
    sums, stale, counts_after, recovering_after = work
    for block in range(len(spikes)):
        clock = _take_clock(learn[64 * block : 64 * block + 64], leak_period, leak_phase)
        _take_inputs(pulses, 64 * block, clock[0], streams[w])
        stale[:] = unsettled = True
        while unsettled:
            unsettled = False
            for n in range(uint64(len(neurons))):
                if not stale[n]:
                    continue
                stale[n], neuron, source = False, neurons[n], uint64(inputs) + n
                output, counts_after[n], recovering_after[n] = _count(
                    streams, w, neuron, synapses, needs, sums, clock, counts[n], recovering[n]
                )
                if neuron.first_reader < neuron.end_reader and output != streams[w, source]:
                    for reader in readers[neuron.first_reader : neuron.end_reader]:
                        stale[reader] = True
                        unsettled |= reader <= n
                streams[w, source] = output
        for n in range(len(neurons)):
            counts[n], recovering[n] = counts_after[n], recovering_after[n]
        for column in range(len(outputs)):
            spikes[block, column] = streams[w, outputs[column]]
        for row in range(w):  # The ticks just run become the past.
            for source in range(uint64(streams.shape[1])):
                streams[row, source] = _delayed(streams, row + 1, source, 64 - clock[0])
