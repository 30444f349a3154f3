"""The neuron's equations, computed for a word of 64 ticks at a time, in three stages:

    windows    a_i[t] = s_i[t-delay-k] for any k below stretch, from the latest clearing on
    sums       how many a_i[t] are 1, as binary digits with a word for each digit
    counting   b, N, l, c and O, from one event to the next

The streams hold the past and then a *block* of words. A neuron is *ahead* if it reads only inputs
and earlier neurons that are ahead, so it can go through the whole block in its turn. It is *steady*
while its count changes neither its need nor whether it is trained. Then its hits do not depend on
the count, and each step is a loop that LLVM vectorises.

The other neurons go a word at a time. One that reads a later one, or itself, cannot know that word
yet. It takes whatever is there, and is computed again whenever a word that it reads changes. A
tick depends only on earlier ticks, so each round settles at least one more, and the end is the one
solution of the equations. Where that takes more work than going tick by tick, `lanes` takes over.
"""

from typing import Any

import numpy as np

from neurochip.golden_model.network.lanes import run_lanes
from neurochip.golden_model.network.streams import (
    ALL,
    NONE,
    ONE,
    Array,
    Word,
    counted,
    delayed,
    int64,
    late,
    leading_zeros,
    need_at,
    stage,
    trailing_zeros,
    uint64,
)

EVEN = np.uint64(0x5555555555555555)
LONG_AGO = -(1 << 20)
MOST_AGES = 8
"""A steady neuron that clears is summed once for each age of its latest hit, up to this many."""
DIGITS = 9
_STEADY_TRIES = 3  # In a block. A count that keeps crossing a step of `need` is not worth more.
_COUNT_TAPS = 8  # What `_count` costs besides its sums.


@stage
def _from_tick(tick: int) -> Word:
    """Ones from bit `tick` on."""
    return ALL << uint64(max(tick, 0)) if tick < 64 else NONE


@stage
def _window(streams: Array, w: int, synapse: Any, cleared_at: int) -> Word:
    """a_i. A pulse k ticks into its stretch counts only from k ticks after the clearing."""
    active = NONE
    for k in range(synapse.stretch):
        pulses = delayed(streams, w, synapse.source, synapse.lag + k)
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
) -> tuple[Word, int, int, int]:
    """One neuron over one word: its output, count and recovery at the end, and the work done."""
    ticks, learns, leaks = clock
    live = ~_from_tick(ticks)
    reset_at = recovering - neuron.recovery if recovering else LONG_AGO  # u, or the latest c
    fired, formed = NONE, ALL if count >= neuron.train_at else NONE
    t: Any = 0
    summed, taps = False, _COUNT_TAPS
    while t < ticks:
        if not summed:
            if neuron.clears:
                _sum(streams, w, neuron, synapses, reset_at, sums)
            else:
                _sum(streams, w, neuron, synapses, LONG_AGO, sums)
            summed, taps = True, taps + neuron.taps
        need = need_at(needs, neuron, count)
        masked = not neuron.clears and reset_at == t
        hits = _at_least(sums, neuron.digits, need) & live & _from_tick(t + masked)
        if not neuron.clears and count == neuron.count_max:
            # Nothing is left to learn, so only the mask stands between hits and spikes.
            fired |= _every_other(hits)
            reset_at = 64 - int64(leading_zeros(fired)) if fired else reset_at
            break
        events = hits | (leaks & _from_tick(t) if 0 < count < neuron.train_at else NONE)
        if not events:
            break
        t = int64(trailing_zeros(events))
        now = ONE << uint64(t)
        gains, leak = hits & learns & now != NONE, leaks & now != NONE
        count = counted(count, gains, leak, neuron.train_at, neuron.count_max)
        if hits & now:
            if count >= neuron.train_at:
                fired |= now
                formed |= _from_tick(t)
            if neuron.clears or count >= neuron.train_at:
                reset_at = t + 1
                summed = not (neuron.clears and neuron.recovery)
        t += 1
    output = formed & live if neuron.shows_formed else fired
    if neuron.gate >= 0:
        output &= delayed(streams, w, neuron.gate, neuron.gate_lag)
    return output, count, max(0, reset_at + neuron.recovery - ticks), taps


@stage
def _block_window(streams: Array, start: int, synapse: Any, age: int, active: Array) -> None:
    """a_i from word `start` on, at ticks that come `age` after a clearing."""
    flip = ALL if synapse.invert else NONE
    for k in range(min(synapse.stretch, age + 1)):
        lag = synapse.lag + k
        source, shift = streams[synapse.source, start - (lag >> 6) - 1 :], lag & 63
        for w in range(uint64(len(active))):
            pulses = late(source[w], source[w + ONE], shift)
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
            cleared = late(before, guess, age + 1)
            hits = ages[uint64(age), uint64(w)] & cleared | hits & ~cleared
        if hits == guess:
            return hits


@stage
def _follow(hits: Array, clocks: Array, neuron: Any, needs: Array, count: int) -> tuple[int, int]:
    """How many words of `hits` leave a neuron steady, and its count after them."""
    need, trained = need_at(needs, neuron, count), count >= neuron.train_at
    for w in range(uint64(len(hits) if count < neuron.count_max else 0)):
        gains, leaks, after = hits[w] & clocks[w, 0], NONE if trained else clocks[w, 1], count
        events = gains | leaks if gains or count else NONE
        while events:
            now = ONE << uint64(trailing_zeros(events))
            events ^= now
            after = counted(
                after, gains & now != NONE, leaks & now != NONE, neuron.train_at, neuron.count_max
            )
            if need_at(needs, neuron, after) != need or (after >= neuron.train_at) != trained:
                return int64(w), count
        count = after
    return len(hits), count


@stage
def _steady(
    streams: Array,
    start: int,
    ticks: int,
    neuron: Any,
    synapses: Array,
    needs: Array,
    rows: Array,
    clocks: Array,
    count: int,
    recovering: int,
    output: Array,
) -> tuple[int, int, int]:
    """A neuron from word `start` on, while it is steady: the words done, its count and recovery."""
    need, trained = need_at(needs, neuron, count), count >= neuron.train_at
    recovery, ages = neuron.recovery if neuron.clears or trained else 0, rows[DIGITS + 1 :]
    own = synapses[neuron.first_synapse : neuron.end_synapse]
    for age in range(0 if neuron.clears else recovery, recovery + 1):
        hits = ages[age, : len(output)] if recovery else output
        _block_hits(streams, start, own, need, age if neuron.clears else -LONG_AGO, rows, hits)

    earlier = fired = ONE << uint64(63 + recovering - recovery) if recovering else NONE
    for w in range(uint64(len(output) if recovery else 0)):
        if neuron.clears:
            fired = _by_age(ages, w, recovery, fired)
        else:
            fired = _every_other(ages[1, w] & ~(fired >> uint64(63)))
        output[w] = fired

    done, count = _follow(output, clocks, neuron, needs, count)
    if done:
        before, spare = output[done - 2] if done > 1 else earlier, max(64 * done - ticks, 0)
        latest = late(before, output[done - 1], spare)
        recovering = max(0, recovery - int64(leading_zeros(latest)))

    if neuron.shows_formed or not trained:
        output[:] = ALL if trained else NONE
    if neuron.gate >= 0:
        gate, lag = streams[neuron.gate, start - 1 :], neuron.gate_lag
        for w in range(uint64(done)):
            output[w] &= late(gate[w], gate[w + ONE], lag)
    return done, count, recovering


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
def _run_ahead(ticks: int, wiring: Any, state: Any, work: Any) -> None:
    """Take each neuron that is ahead through a block."""
    neurons, synapses, needs, _, _, ahead, _, _ = wiring
    streams, counts, recovering, _ = state
    taken, clocks, sums, rows, _, _ = work
    past, words = streams.shape[1] - len(clocks), (ticks + 63) >> 6
    for n in ahead:
        neuron, stream = neurons[n], streams[len(taken) + n, past : past + words]
        w, tries = int64(0), _STEADY_TRIES if neuron.recovery < MOST_AGES else 0
        while w < words:
            # Only `forget` leaves an untrained neuron masked, and only for a tick.
            usual = neuron.clears or counts[n] >= neuron.train_at or not recovering[n]
            if tries and usual and w < words - 1:
                done, counts[n], recovering[n] = _steady(
                    streams, past + w, ticks - 64 * w, neuron, synapses, needs, rows,
                    clocks[w:], counts[n], recovering[n], stream[w:],
                )  # fmt: skip
                w, tries = w + done, tries - 1
            if w < words:
                clock = min(ticks - 64 * w, 64), clocks[w, 0], clocks[w, 1]
                stream[w], counts[n], recovering[n], _ = _count(
                    streams, past + w, neuron, synapses, needs, sums, clock,
                    counts[n], recovering[n],
                )  # fmt: skip
                w += 1


@stage
def _settle(
    w: int, clock: tuple[int, Word, Word], budget: int, wiring: Any, state: Any, work: Any
) -> bool:
    """Take the other neurons through word `w` of the streams, unless that is over `budget` taps."""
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
            output, after[n, 0], after[n, 1], taps = _count(
                streams, w, neuron, synapses, needs, sums, clock, counts[n], recovering[n]
            )
            if (budget := budget - taps) < 0:
                return False
            if neuron.first_reader < neuron.end_reader and output != streams[source, uint64(w)]:
                for reader in readers[neuron.first_reader : neuron.end_reader]:
                    stale[reader] = True
                    unsettled |= reader <= n
            streams[source, uint64(w)] = output
    for n in others:
        counts[n], recovering[n] = after[n, 0], after[n, 1]
    return True


@stage
def _run_loops(ticks: int, spell: int, wiring: Any, lanes: Any, state: Any, work: Any) -> int:
    """Take the other neurons through a block.

    A word that is too busy starts a `spell` of that many words in the lanes. Spells grow while
    they follow each other, so that little is lost on trying. Returns the length of the next.
    """
    clocks, w = work[1], int64(0)
    past = state[0].shape[1] - len(clocks)
    while 64 * w < ticks:
        left = ticks - 64 * w
        clock = min(left, 64), clocks[w, 0], clocks[w, 1]
        if _settle(past + w, clock, lanes.cost, wiring, state, work):
            w += 1
            spell = 1
        else:
            span = min(left, 64 * spell)
            run_lanes(lanes, past + w, span, clocks[w:], wiring[0], wiring[2], state)
            w += spell
            spell = min(4 * spell, len(clocks))
    return spell


@stage
def run(
    pulses: Array, learn: Array, wiring: Any, lanes: Any, state: Any, work: Any, spikes: Array
) -> None:
    """Advance `state` over the ticks of `pulses`, and fill `spikes[w, output]`.

    With every neuron ahead, `lanes` is None, and numba then compiles half as much.
    """
    _, _, _, _, outputs, _, _, leak_period = wiring
    streams, _, _, leak_phase = state
    taken, clocks = work[:2]
    past, spell = streams.shape[1] - len(clocks), int64(1)
    for first in range(0, len(spikes), len(clocks)):
        words = min(len(clocks), len(spikes) - first)
        ticks = min(64 * words, len(learn) - 64 * first)
        for w in range(words):
            span = slice(64 * (first + w), 64 * (first + w + 1))
            clocks[w, 0], clocks[w, 1] = _take_clock(learn[span], leak_period, leak_phase)
            _take_inputs(pulses[span], taken)
            for source in range(uint64(len(taken))):
                streams[source, uint64(past + w)] = taken[source]

        _run_ahead(ticks, wiring, state, work)
        if lanes is not None:
            spell = _run_loops(ticks, spell, wiring, lanes, state, work)
        for w in range(words):
            live, row = ~_from_tick(ticks - 64 * w), spikes[first + w]
            for column in range(uint64(len(outputs))):
                row[column] = streams[outputs[column], uint64(past + w)] & live

        for source in range(uint64(len(streams))):  # The ticks just run become the past.
            for w in range(uint64(past)):
                streams[source, w] = delayed(streams, w + uint64(words), source, -ticks & 63)
