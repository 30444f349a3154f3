"""Random controller specs, for tests and the soak."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

import neurochip
from tests.generators.choices import pick_with


def random_controller(rng: np.random.Generator, architecture: str | None = None) -> neurochip.Spec:
    """Tiny and odd sizes, with every option in play."""
    pick = partial(pick_with, rng)

    architecture = architecture or pick("parallel", "parallel", "folded")
    inputs = [f"x{n}" for n in range(pick(1, 3, 5))]
    neurons: list[dict[str, Any]] = []
    sources = list(inputs)
    for index in range(pick(1, 2, 6, 14, 15, 19)):
        synapses = [
            {"from": pick(*sources), "delay": pick(0, 0, 1), "invert": pick(False, False, True)}
            for _ in range(pick(1, 2, 3))
        ]
        neurons.append({"name": f"n{index}", "synapses": synapses, "train_at": pick(0, 0, 3)})
        sources += [f"n{index}"] * (index < 2)
    images = [neuron["name"] for neuron in neurons]
    controller = controller_table(rng, images)
    network: dict[str, Any] = {"inputs": inputs, "neurons": neurons, "architecture": architecture}
    if architecture == "parallel":
        network["outputs"] = rng.permutation(images).tolist()
    else:
        named = {*controller["innate"], *controller["law"], images[-1]}
        network["outputs"] = [image for image in images if image in named or pick(0, 1)]
    return neurochip.parse(
        {"name": "odd", "seed": pick(0, 1, 99), "network": network, "controller": controller}
    )


def controller_table(rng: np.random.Generator, images: Sequence[str]) -> dict[str, Any]:
    pick = partial(pick_with, rng)
    outputs = rng.permutation(12).tolist()
    classes = np.array_split(outputs[: pick(7, 12)], pick(2, 3, 4, 7))
    memory, horizon, largest = pick(1, 2, 4, 16), pick(1, 4, 64), pick(1, 15, 2047)
    return {
        "actions": {f"a{n}": members.tolist() for n, members in enumerate(classes)},
        "innate": {pick(*images): pick(-largest, 1, largest) for _ in range(pick(0, 3))},
        "law": {pick(*images): "a1" for _ in range(pick(0, 0, 2))},
        "images_at_once": pick(1, 2, 4, 8),
        "memory": memory,
        "reliable": pick(1, memory // 2 + 1, memory),
        "hold": pick(1, 2, 7, 40),
        "horizon": horizon,
        "look_ahead": pick(0, 1, 3),
        "decision_time": pick([], [0], [-0.5, 0.1 * largest, largest]),
        "hope": pick(0, -1, largest * horizon),
        "curiosity": pick(0, 0.3, largest),
        "explore": pick(0, 0.25),
        "reward_scale": 1,
        "reward_bits": largest.bit_length() + 1,
    }
