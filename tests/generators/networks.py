"""Seeded random networks, for property tests, the soak and the quick estimate."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import neurochip
from tests.generators.choices import pick_with


def random_network(
    rng: np.random.Generator, architecture: str, most_neurons: int = 12
) -> neurochip.Spec:
    network = network_table(rng, architecture, most_neurons)
    return neurochip.parse({"name": "sample", "network": network})


def network_table(
    rng: np.random.Generator, architecture: str, most_neurons: int = 12, inputs: Sequence[str] = ()
) -> dict[str, Any]:
    """Any feature may turn up: loops, gates, inversion, long delays and counts, leaks."""
    pick = partial(pick_with, rng)

    def number(low: int, high: int) -> int:
        return int(rng.integers(low, high + 1))

    inputs = list(inputs) or [f"x{i}" for i in range(pick(1, 2, 3, 5, 9, 33))]
    names = [f"n{i}" for i in range(pick(1, number(1, most_neurons), most_neurons))]
    loops, gates, inverts = pick(0, 0.2, 0.6), pick(0, 0.3), pick(0, 0.15, 0.4)
    delay, stretch, synapses = (
        pick(0, 1, 3, 15, 70, 140),
        pick(1, 2, 4, 4, 7, 70),
        pick(1, 3, 4, 5, 11),
    )

    def source() -> str:
        return pick(*(names if rng.random() < loops else inputs))

    def synapse() -> dict[str, Any]:
        timing = {"delay": pick(0, number(0, delay)), "stretch": pick(1, number(1, stretch))}
        return {"from": source(), "invert": bool(rng.random() < inverts)} | timing

    def neuron(name: str) -> dict[str, Any]:
        count = number(1, synapses)
        need = sorted((number(1, count) for _ in range(pick(1, 1, 2, 5, 20))), reverse=True)
        return {
            "name": name,
            "synapses": [synapse() for _ in range(count)],
            "need": need,
            "train_at": pick(0, 1, 2, 3, 8, 13, 37),
            "on_fire": pick("clear", "mask"),
            "gate": source() if rng.random() < gates else None,
            "output": pick(*["spike"] * 7, "formed"),
        }

    network = {
        "inputs": inputs,
        "neurons": [neuron(name) for name in names],
        "architecture": architecture,
        "leak_period": pick(0, 0, 1, 2, 7, 100),
    }
    if rng.random() < 0.3:
        network["outputs"] = rng.permutation(names)[: number(1, len(names))].tolist()
    if rng.random() < 0.2:
        network["capacity"] = {"neurons": number(1, most_neurons + 5), "stretch": 3, "gates": True}
    return network


def leading_network(rng: np.random.Generator, leak_period: int = 0) -> neurochip.Spec:
    """Neurons that clear a few short windows on inputs, with counts in every code."""
    pick = partial(pick_with, rng)

    def synapse(stretch: int) -> dict[str, Any]:
        timing = {"delay": pick(0, 1, 5), "stretch": stretch}
        return {"from": pick(*"abcd"), "invert": pick(False, False, False, True)} | timing

    def neuron(name: str) -> dict[str, Any]:
        stretches = [pick(2, 3, 4), *(pick(1, 2, 3, 4) for _ in range(pick(0, 1, 2, 3, 3)))]
        need = rng.integers(1, len(stretches) + 1, pick(1, 2, 3, 5, 13, 20)).tolist()
        return {
            "name": name,
            "synapses": [synapse(stretch) for stretch in stretches],
            "need": sorted(need, reverse=True),
            "train_at": pick(0, 1, 2, 3, 8, 11, 17),
            "gate": pick(None, None, None, "a", "n0"),
            "output": pick(*["spike"] * 7, "formed"),
        }

    neurons = [neuron(f"n{n}") for n in range(24)]
    network = {"inputs": [*"abcd"], "neurons": neurons, "leak_period": leak_period}
    return neurochip.parse({"name": "leading", "network": network})


def layer_table(rng: np.random.Generator, inputs: Sequence[str]) -> dict[str, Any]:
    """One innate layer, whose wiring may repeat. Between two stages it gets a core of its own."""
    pick = partial(pick_with, rng)
    neurons, delay, most = pick(1, 2, 5, 8, 19, 19, 140), pick(0, 1, 3, 20), pick(1, 2, 3, 5)

    def synapse() -> dict[str, Any]:
        timing = {"delay": int(rng.integers(delay + 1)), "invert": pick(False, False, True)}
        return {"from": pick(*inputs)} | timing

    wirings = [[synapse() for _ in range(pick(1, most, most))] for _ in range(pick(3, neurons))]
    return {
        "architecture": "folded",
        "defaults": {"train_at": 0},
        "neurons": [
            {"name": f"n{n}", "synapses": wirings[n % len(wirings)]} for n in range(neurons)
        ],
    }


def layer(
    neurons: int = 256,
    *,
    seed: int = 0,
    on_fire: str = "mask",
    architecture: str = "parallel",
    feedback: float = 0,
    feedback_delay: int = 15,
) -> neurochip.Spec:
    """The reference shape: 32 inputs, and 4 synapses with delays to 15 and stretches to 4.

    `feedback` is the share of synapses that read a neuron, with delays to `feedback_delay`.
    """
    rng = np.random.default_rng(seed)

    def synapse(source: int) -> dict[str, Any]:
        loops = rng.random() < feedback
        return {
            "from": f"n{rng.integers(neurons)}" if loops else f"x{source}",
            "delay": int(rng.integers((feedback_delay if loops else 15) + 1)),
            "stretch": int(rng.integers(1, 5)),
        }

    network = {
        "inputs": [f"x{i}" for i in range(32)],
        "architecture": architecture,
        "defaults": {"train_at": 8, "on_fire": on_fire, "need": [4] * 12 + [3]},
        "neurons": [
            {"name": f"n{n}", "synapses": [synapse(s) for s in rng.choice(32, 4, replace=False)]}
            for n in range(neurons)
        ],
    }
    return neurochip.parse({"name": f"layer{neurons}", "network": network})
