"""How long noise alone takes to form an image in a blank network.

A neuron's count is a Markov chain: it rises at the rate at which noise hits the neuron, and falls
at each leak. Squaring the chain's matrix gives the chance that it is still untrained at ever
later ticks, and the area under that curve is the expected time.

The estimate takes windows, and neurons, as independent, which is wrong where two windows overlap on
one source. Until the first image forms only innate neurons spike, so a neuron that needs a learning
neuron below it counts as safe. With `"mask"`, hits come in bursts, and the estimate allows longer
bursts than can occur, so with a leak it errs on the early side. There is no estimate for a
`train_at` over 256 or a time past 10²³ ticks.
"""

import math
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neurochip.analysis.images import as_written
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.network.layering import layers
from neurochip.chip_spec.network.neuron import Neuron
from neurochip.chip_spec.network.spec import NetworkSpec
from neurochip.chip_spec.spec import Spec

HORIZON_TICKS = 1e24
MAX_TRAIN_AT = 256
_STEPS_PER_DOUBLING = 16

Floats = NDArray[np.float64]
Windows = tuple[tuple[float, int, bool], ...]  # Each source's rate, the stretch and the inversion.
Hits = tuple[float, float]  # Bursts of hits that start in a tick; the chance that one goes on.


@dataclass(frozen=True)
class FalseImages:
    """Expected ticks until a false image: inf past `HORIZON_TICKS`, and nan where none is given."""

    first: float
    """Until the first in the whole network."""
    ticks: Floats
    """For each neuron. It is nan for an innate one, and for a `train_at` over `MAX_TRAIN_AT`."""


def false_images(spec: Spec, noise: ArrayLike) -> FalseImages:
    """`noise` is the chance of a pulse in a tick: one for all inputs, or one for each."""
    network = spec.table(NetworkSpec)
    rates = _source_rates(network, noise)
    kinds: dict[tuple[Hits, ...], list[int]] = {}
    for index, wired in enumerate(network.neurons):
        if 0 < wired.train_at <= MAX_TRAIN_AT:
            neuron = as_written(network, wired)
            clears = neuron is wired and neuron.on_fire == "clear"  # A succession spends nothing.
            needs = (neuron.need + neuron.need[-1:] * neuron.train_at)[: neuron.train_at]
            windows = _windows(neuron, rates)
            hits = {need: _hits(windows, need, clears) for need in set(needs)}
            kinds.setdefault(tuple(hits[need] for need in needs), []).append(index)
    ticks, steps = np.full(len(network.neurons), math.nan), _steps(network.leak_period)
    none_yet = np.ones(len(steps) + 1)
    for kind, members in kinds.items():
        untrained = _survival(kind, network.leak_period, steps)
        ticks[members] = _area(untrained, steps)
        none_yet *= untrained ** len(members)
    return FalseImages(_area(none_yet, steps) if kinds else math.nan, ticks)


def _source_rates(network: NetworkSpec, noise: ArrayLike) -> dict[str, float]:
    """Until the first image forms, only the inputs and the innate neurons pulse."""
    given = np.asarray(noise, float)
    if given.shape not in ((), (len(network.inputs),)) or not np.all((given >= 0) & (given <= 1)):
        raise InputError("noise must be a chance from 0 to 1, or one such for each input")
    rates = dict.fromkeys(network.sources, 0.0)
    rates |= zip(network.inputs, np.resize(given, len(network.inputs)).tolist(), strict=True)
    if innate := [neuron for neuron in network.neurons if neuron.train_at == 0]:
        layer = layers(network)
        for wired in sorted(innate, key=lambda neuron: layer[neuron.name]):
            neuron = as_written(network, wired)
            starts, goes_on = _hits(_windows(neuron, rates), neuron.need[-1], neuron is wired)
            rate = 1.0 if neuron.output == "formed" else min(1, starts / (1 - goes_on))
            rates[neuron.name] = rate * (rates[neuron.gate] if neuron.gate else 1)
    return rates


def _windows(neuron: Neuron, rates: dict[str, float]) -> Windows:
    return tuple(sorted((rates[s.source], s.stretch, s.invert) for s in neuron.synapses))


@lru_cache(maxsize=4096)
def _hits(windows: Windows, need: int, clears: bool) -> Hits:
    """From the joint distribution of the number of active synapses on two successive ticks."""
    joint, fresh = np.ones((1, 1)), np.ones(1)
    for rate, stretch, invert in windows:
        idle = (1 - rate) ** stretch
        pair = np.array([[idle * (1 - rate), idle * rate], [idle * rate, 1 - idle * (1 + rate)]])
        wider = np.zeros((len(joint) + 1, len(joint) + 1))
        for (before, now), chance in np.ndenumerate(pair[::-1, ::-1] if invert else pair):
            wider[before : before + len(joint), now : now + len(joint)] += max(chance, 0) * joint
        joint, fresh = wider, np.convolve(fresh, [rate, 1 - rate] if invert else [1 - rate, rate])
    onset, active = float(joint[:need, need:].sum()), float(joint[:, need:].sum())
    if clears:  # Just after a hit, only that tick's own pulses are in the windows.
        return min(1.0, onset + active * float(fresh[need:].sum())), 0.0
    if onset < active / (1 + max(stretch for _, stretch, _ in windows)):
        return min(1.0, active), 0.0  # Active nearly all the time, rather than in bursts.
    return onset, 1 - onset / active if active else 0.0


def _steps(leak_period: int) -> list[int]:
    """Steps that grow with time: powers of two in ticks up to each leak, later in leak periods."""
    period, steps, tick = leak_period or 1, [], 0
    while tick < HORIZON_TICKS:
        unit = period if tick >= period * _STEPS_PER_DOUBLING else 1
        room = max(1, tick // _STEPS_PER_DOUBLING // unit)
        room = room if unit == period else min(room, period - tick % period)
        steps.append(unit << (room.bit_length() - 1))
        tick += steps[-1]
    return steps


def _survival(hits: tuple[Hits, ...], leak_period: int, steps: list[int]) -> Floats:
    """The chance of being untrained at tick 0 and after each step."""
    period, (one_tick, leak) = leak_period or 1, _transitions(hits, leak_period > 0)

    @cache
    def over(ticks: int) -> Floats:
        if ticks == period:
            matrix = np.linalg.matrix_power(one_tick, period) @ leak
        else:
            matrix = one_tick if ticks == 1 else over(ticks // 2) @ over(ticks // 2)
        return matrix / matrix.sum(axis=1, keepdims=True)  # Or rounding would double each time.

    chances, untrained = np.eye(len(one_tick))[0], np.zeros(len(steps) + 1)
    untrained[0] = 1
    for index, (step, tick) in enumerate(zip(steps, accumulate(steps), strict=True), 1):
        chances = chances @ over(step)
        if step < period and tick % period == 0:
            chances = chances @ leak
        untrained[index] = chances[:-1].sum()
        if untrained[index] < 1e-9:
            break
    return untrained


def _transitions(hits: tuple[Hits, ...], leaks: bool) -> tuple[Floats, Floats]:
    """The chances of going from count to count in a tick, and in a leak. The last is trained."""
    one_tick, leak = np.eye(len(hits) + 1), np.eye(len(hits) + 1)
    for count, (starts, goes_on) in enumerate(hits):
        longer = goes_on ** np.arange(len(hits) - count)  # The chance of more than so many hits.
        one_tick[count, count:] = 1 - starts, *(starts * (longer - np.r_[longer[1:], 0]))
        if leaks and count:  # A neuron that is hit in the leak's own tick is spared.
            leak[count, count - 1 : count + 1] = 1 - starts, starts
    return one_tick, leak


def _area(untrained: Floats, steps: list[int]) -> float:
    if untrained[-1] > 1e-3:
        return math.inf
    return float((untrained[:-1] + untrained[1:]) / 2 @ np.array(steps, float)) + 0.5
