"""The golden network against Verilator, on the reference shape with 10% of inputs active."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, cpu_seconds, main
from benchmarks.verilator_peer import verilator_seconds
from tests.generators.networks import layer

TICKS = 400_000


def figures(data: Path | None) -> Iterator[Figure]:
    """In the networks with loops, a quarter of the synapses read a neuron with no delay."""
    loops = layer(feedback=0.25, feedback_delay=0)
    network = loops.network
    assert network
    eager = [neuron.replace(need=[3] * 12 + [2], on_fire="clear") for neuron in network.neurons]
    yield from _race("layer256", layer(), 25)
    yield from _race("layer256, clear", layer(on_fire="clear"), 20)
    yield from _race("one-tick loops", loops, 1.5)
    yield from _race(
        "busy one-tick loops, clear", loops.replace(network=network.replace(neurons=eager)), 1.5
    )


def _race(name: str, spec: neurochip.Spec, target: float | None) -> Iterator[Figure]:
    pulses = (np.random.default_rng(1).random((TICKS, 32)) < 0.1).astype(np.uint8)
    activity = neurochip.open(spec).run(pulses).totals().mean() / TICKS
    blank = [neurochip.open(spec) for _ in range(3)]  # So that every run includes the learning.
    model = cpu_seconds(lambda: blank.pop().run(pulses))
    peer = verilator_seconds(spec, {"pulses": pulses, "learn": np.ones(TICKS, bool)})
    yield Figure(f"{name}: neurons firing at a tick", 100 * activity, "%")
    yield Figure(f"{name}: model", TICKS / model / 1e6, "M ticks/s")
    yield Figure(f"{name}: Verilator", TICKS / peer / 1e6, "M ticks/s")
    yield Figure(f"{name}: ratio", peer / model, at_least=target)


if __name__ == "__main__":
    main(figures)
