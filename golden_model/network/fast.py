"""The neuron's equations, computed for 64 ticks at a time.

Bit t of a *word* is a signal at tick t. `streams[s, w]` is word w of source s; for a neuron,
bit t is the result of tick t, O[t+1]. A neuron goes through three stages:

    windows    a_i[t] = s_i[t-delay-k] for any k below stretch, from the latest clearing on
    sums       how many a_i[t] are 1, as binary digits with a word for each digit
    counting   b, N, l, c and O, from one event to the next

The streams hold the past and then a *block* of words. A neuron is *ahead* if it reads only inputs
and earlier neurons that are ahead, so it can go through the whole block in its turn. Once its
count is *steady* there are no events to follow, and each step is a loop that LLVM vectorises.

The other neurons go a word at a time. One that reads a later one, or itself, cannot know that word
yet. It takes whatever is there, and is computed again whenever a word that it reads changes. A
tick depends only on earlier ticks, so each round settles at least one more, and the end is the one
solution of the equations.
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
MOST_AGES = 8
"""A steady neuron that clears is summed once for each age of its latest hit, up to this many."""
DIGITS = 9

# Nothing compiled here allocates, and reference counting would cost more than the arithmetic.
stage = compiled(nogil=True, forceinline=True, _nrt=False)


@stage
def _from_tick(tick: int) -> Word:
    """Ones from bit `tick` on."""
    return ALL << uint64(max(tick, 0)) if tick < 64 else NONE


@stage
def _late(before: Word, word: Word, lag: Any) -> Word:
    """`word`, 0 to 63 ticks late."""
    return word << uint64(lag) | before >> ONE >> (uint64(63) - uint64(lag))


@stage
def _delayed(streams: Array, w: int, source: int, lag: int) -> Word:
    """Word `w` of a source, `lag` ticks late."""
    row, shift = uint64(w) - (uint64(lag) >> uint64(6)), uint64(lag) & uint64(63)
    return _late(streams[uint64(source), row - ONE], streams[uint64(source), row], shift)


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
def _block_window(streams: Array, start: int, synapse: Any, age: int, active: Array) -> None:
    """a_i from word `start` on, at ticks that come `age` after a clearing."""
    flip = ALL if synapse.invert else NONE
    for k in range(min(synapse.stretch, age + 1)):
        lag = synapse.lag + k
        source, shift = streams[synapse.source, start - (lag >> 6) - 1 :], lag & 63
        for w in range(uint64(len(active))):
            pulses = _late(source[w], source[w + ONE], shift)
            active[w] = ((active[w] ^ flip if k else NONE) | pulses) ^ flip


@stage
def _block_hits(
    streams: Array, start: int, synapses: Array, need: int, age: int, rows: Array, hits: Array
) -> None:
    """Where `need` windows are active, from word `start` on. `rows` is room for the sums."""
    words, everything = uint64(len(hits)), need == len(synapses)
    carry, digits = rows[DIGITS, : len(hits)], 0
    hits[:] = ALL
    for index in range(len(synapses)):
        _block_window(streams, start, synapses[index], age, carry)
        if everything:
            for w in range(words):
                hits[w] &= carry[w]
            continue
        for digit in range(digits):
            sums = rows[digit]
            for w in range(words):
                sums[w], carry[w] = sums[w] ^ carry[w], sums[w] & carry[w]
        if index + 1 >> digits:
            for w in range(words):
                rows[digits, w] = carry[w]
            digits += 1
    for digit in range(digits):
        sums, needed = rows[digit], need >> digit & 1
        for w in range(words):
            hits[w] = sums[w] & hits[w] if needed else sums[w] | hits[w]


@stage
def _by_age(ages: Array, w: int, recovery: int, before: Word) -> Word:
    """The hits of a word, where `ages[a]` has those that would come `a` ticks after a clearing."""
    unhindered = hits = ages[recovery, w]
    while True:  # Like a loop of neurons, this settles from the first tick on.
        guess, hits = hits, unhindered
        for age in range(recovery - 1, -1, -1):
            cleared = _late(before, guess, age + 1)
            hits = ages[uint64(age), uint64(w)] & cleared | hits & ~cleared
        if hits == guess:
            return hits


@stage
def _steady(
    streams: Array,
    start: int,
    ticks: int,
    neuron: Any,
    synapses: Array,
    need: int,
    rows: Array,
    recovering: int,
    output: Array,
) -> int:
    """A trained neuron whose count stands still, from word `start` on. Returns its recovery."""
    words, recovery, ages = uint64(len(output)), neuron.recovery, rows[DIGITS + 1 :]
    own = synapses[neuron.first_synapse : neuron.end_synapse]
    for age in range(0 if neuron.clears else recovery, recovery + 1):
        hits = ages[age, : len(output)] if recovery else output
        _block_hits(streams, start, own, need, age if neuron.clears else -LONG_AGO, rows, hits)

    if recovery:
        before = fired = ONE << uint64(63 + recovering - recovery) if recovering else NONE
        for w in range(words):
            before = fired
            if neuron.clears:
                fired = _by_age(ages, w, recovery, before)
            else:
                fired = _every_other(ages[1, w] & ~(before >> uint64(63)))
            output[w] = fired
        recovering = max(0, recovery - np.int64(leading_zeros(_late(before, fired, -ticks & 63))))

    if neuron.shows_formed:
        output[:] = ALL
    if neuron.gate >= 0:
        gate, lag = streams[neuron.gate, start - 1 :], neuron.gate_lag
        for w in range(words):
            output[w] &= _late(gate[w], gate[w + ONE], lag)
    return recovering


@stage
def _take_inputs(pulses: Array, words: Array) -> None:
    words[:] = NONE
    for t in range(uint64(len(pulses))):
        for source in range(uint64(len(words))):
            words[source] |= uint64(pulses[t, source]) << t


@stage
def _take_clock(learn: Array, leak_period: int, leak_phase: Array) -> tuple[Word, Word]:
    """The ticks that learn, and those that leak."""
    learns = leaks = NONE
    for t in range(uint64(len(learn))):
        learns |= uint64(learn[t]) << t
    for t in range(uint64(len(learn) if leak_period else 0)):
        leak_phase[0] += learn[t]
        if leak_phase[0] == leak_period:
            leak_phase[0] = 0
            leaks |= ONE << t
    return learns, leaks


def scratch(inputs: int, neurons: int, block: int) -> tuple[Array, ...]:
    """The working arrays of `run`, for blocks of up to `block` words."""
    return (
        np.zeros(inputs, np.uint64),
        np.zeros((block, 2), np.uint64),
        np.zeros(DIGITS, np.uint64),
        np.zeros((DIGITS + 1 + MOST_AGES, block), np.uint64),
        np.zeros(neurons, np.bool_),
        np.zeros((neurons, 2), np.int32),
    )


@stage
def _run_ahead(ticks: int, learning: bool, wiring: Any, state: Any, work: Any) -> None:
    """Take each neuron that is ahead through a block."""
    neurons, synapses, needs, _, _, ahead, _, _ = wiring
    streams, counts, recovering, _ = state
    taken, clocks, sums, rows, _, _ = work
    past, words = streams.shape[1] - len(clocks), (ticks + 63) >> 6
    for n in ahead:
        neuron, stream = neurons[n], streams[len(taken) + n]
        for w in range(words):
            count = counts[n]
            steady = count >= (neuron.count_max if learning else neuron.train_at)
            if steady and neuron.recovery < MOST_AGES and w < words - 1:
                need = needs[min(neuron.first_need + count, neuron.last_need)]
                output = stream[past + w : past + words]
                recovering[n] = _steady(
                    streams, past + w, ticks, neuron, synapses, need, rows, recovering[n], output
                )
                break
            clock = min(ticks - 64 * w, 64), clocks[w, 0], clocks[w, 1]
            stream[past + w], counts[n], recovering[n] = _count(
                streams, past + w, neuron, synapses, needs, sums, clock, count, recovering[n]
            )


@stage
def _settle(w: int, clock: tuple[int, Word, Word], wiring: Any, state: Any, work: Any) -> None:
    """Take the other neurons through word `w` of the streams."""
    neurons, synapses, needs, readers, _, _, others, _ = wiring
    streams, counts, recovering, _ = state
    taken, _, sums, _, stale, after = work
    stale[:] = unsettled = True
    while unsettled:
        unsettled = False
        for n in others:
            if not stale[n]:
                continue
            stale[n], neuron, source = False, neurons[n], uint64(len(taken)) + n
            output, after[n, 0], after[n, 1] = _count(
                streams, w, neuron, synapses, needs, sums, clock, counts[n], recovering[n]
            )
            if neuron.first_reader < neuron.end_reader and output != streams[source, uint64(w)]:
                for reader in readers[neuron.first_reader : neuron.end_reader]:
                    stale[reader] = True
                    unsettled |= reader <= n
            streams[source, uint64(w)] = output
    for n in others:
        counts[n], recovering[n] = after[n, 0], after[n, 1]


@stage
def run(pulses: Array, learn: Array, wiring: Any, state: Any, work: Any, spikes: Array) -> None:
    """Advance `state` over the ticks of `pulses`, and fill `spikes[w, output]`."""
    _, _, _, _, outputs, _, others, leak_period = wiring
    streams, _, _, leak_phase = state
    taken, clocks = work[:2]
    past = streams.shape[1] - len(clocks)
    for first in range(0, len(spikes), len(clocks)):
        words = min(len(clocks), len(spikes) - first)
        ticks, learning = min(64 * words, len(learn) - 64 * first), False
        for w in range(words):
            span = slice(64 * (first + w), 64 * (first + w + 1))
            clocks[w, 0], clocks[w, 1] = _take_clock(learn[span], leak_period, leak_phase)
            learning |= clocks[w, 0] != NONE
            _take_inputs(pulses[span], taken)
            for source in range(uint64(len(taken))):
                streams[source, uint64(past + w)] = taken[source]

        _run_ahead(ticks, learning, wiring, state, work)
        for w in range(words):
            clock = min(ticks - 64 * w, 64), clocks[w, 0], clocks[w, 1]
            if len(others):
                _settle(past + w, clock, wiring, state, work)
            live, row = ~_from_tick(clock[0]), spikes[first + w]
            for column in range(uint64(len(outputs))):
                row[column] = streams[outputs[column], uint64(past + w)] & live

        for source in range(uint64(len(streams))):  # The ticks just run become the past.
            for w in range(uint64(past)):
                streams[source, w] = _delayed(streams, w + uint64(words), source, -ticks & 63)
