"""The golden network against Verilator, on the reference shape with 10% of inputs active."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import neurochip
from benchmarks.harness import Figure, cpu_seconds, main
from benchmarks.verilator_peer import verilator_seconds
from tests.generators.networks import layer

TICKS, SHORT_TICKS = 400_000, 4000
_EAGER = {"need": [3] * 12 + [2], "on_fire": "clear"}


def figures(data: Path | None) -> Iterator[Figure]:
    """In a network with loops, a share of the synapses read a neuron with no delay.

    The kernel was tuned on the wiring of seed 0.
    """
    wired = partial(layer, seed=7, feedback_delay=0)
    loops = wired(feedback=0.25)
    yield from _race("layer256", wired(), 25)
    yield from _race("layer256, clear", wired(on_fire="clear"), 20)
    yield from _race("slow learners", _with(wired(), train_at=20_000), 20)
    yield from _race("a leak, clear", _with(wired(on_fire="clear"), leak_period=100), 20)
    yield from _race("one-tick loops", loops, 4)
    yield from _race("busy one-tick loops, clear", _with(loops, **_EAGER), 4)
    yield from _race("the same, with a leak", _with(loops, leak_period=30, **_EAGER), 4)
    yield from _race("busy, half of all synapses in loops", _with(wired(feedback=0.5), **_EAGER), 4)


def _with(spec: neurochip.Spec, leak_period: int = 0, **keys: Any) -> neurochip.Spec:
    assert spec.network
    neurons = [neuron.replace(**keys) for neuron in spec.network.neurons]
    return spec.replace(network=spec.network.replace(neurons=neurons, leak_period=leak_period))


def _race(name: str, spec: neurochip.Spec, target: float) -> Iterator[Figure]:
    pulses = (np.random.default_rng(1).random((TICKS, 32)) < 0.1).astype(np.uint8)
    activity = neurochip.open(spec).run(pulses).totals().mean() / TICKS

    def a_tick(ticks: int) -> float:
        blank = [neurochip.open(spec) for _ in range(3)]  # So that every run includes the learning.
        return cpu_seconds(lambda: blank.pop().run(pulses[:ticks])) / ticks

    model, short = a_tick(TICKS), a_tick(SHORT_TICKS)
    peer = verilator_seconds(spec, {"pulses": pulses, "learn": np.ones(TICKS, bool)}) / TICKS
    yield Figure(f"{name}: neurons firing at a tick", 100 * activity, "%")
    yield Figure(f"{name}: model", 1e-6 / model, "M ticks/s")
    yield Figure(f"{name}: Verilator", 1e-6 / peer, "M ticks/s")
    yield Figure(f"{name}: ratio", peer / model, at_least=target)
    yield Figure(f"{name}: ratio over the first {SHORT_TICKS:,} ticks", peer / short, at_least=4)


if __name__ == "__main__":
    main(figures)
