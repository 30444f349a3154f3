"""Random networks of a folded core's shape, as any one network uses only a part of it."""

from typing import Any

import numpy as np

from neurochip.chip_spec.network.lanes import sizes_of
from neurochip.chip_spec.network.spec import MAX_LEAK_PERIOD, NetworkSpec
from neurochip.chip_spec.network.tables import WRITE_BEHIND
from neurochip.chip_spec.spec import Spec

_LONGEST_COUNT = 31  # A short run gets no further.


def random_like(spec: Spec, rng: np.random.Generator) -> Spec:
    """A network that fills the same core, and uses every field of its tables."""
    sizes = sizes_of(spec.stage(NetworkSpec))
    inputs = [f"x{i}" for i in range(sizes.inputs)]
    names = [f"n{i}" for i in range(sizes.neurons)]
    room = {
        "synapses": sizes.synapses,
        "delay": (1 << sizes.delay_bits) - 1,
        "stretch": sizes.longest_stretch,
        "count": (1 << sizes.count_bits) - 1,
        "profiles": 1 << sizes.profile_bits,
        "leak_period": min((1 << sizes.leak_bits) - 1, MAX_LEAK_PERIOD),
        "gates": sizes.gates,
        "feedback": sizes.feedback,
    }

    def up_to(most: int, least: int = 0) -> int:
        return int(rng.integers(least, most + 1))

    def edge_or_any(most: int, least: int = 0) -> int:
        return most if rng.random() < 0.35 else up_to(most, least)

    def source(reader: int) -> str:
        """Often the source that is being written as it is read, or one that is just behind."""
        if rng.random() < 0.35:
            slot = reader // sizes.lanes - WRITE_BEHIND - (rng.random() < 0.3)
            if slot < 0 or not sizes.feedback:
                return inputs[-1]
            return names[slot * sizes.lanes + up_to(sizes.lanes - 1)]
        pool = names if rng.random() >= 0.65 and sizes.feedback else inputs
        return pool[rng.integers(len(pool))]

    def profile() -> dict[str, Any]:
        most, top = up_to(sizes.synapses, 1), min(room["count"], _LONGEST_COUNT)
        if rng.random() < 0.5:  # Trained at once, so that every window shows.
            most, top = 1, up_to(1)
        need = np.sort(rng.integers(1, most + 1, up_to(top) + 1))[::-1]
        need[: up_to(len(need))] = most
        return {
            "need": need.tolist(),
            "train_at": up_to(top),
            "on_fire": "clear" if rng.random() < 0.6 else "mask",
            "output": "spike" if rng.random() < 0.85 else "formed",
        }

    def synapse(reader: int, quiet: bool) -> dict[str, Any]:
        if quiet:
            return {"from": inputs[up_to(len(inputs) - 1)], "delay": up_to(room["delay"])}
        timing = {"delay": edge_or_any(room["delay"]), "stretch": edge_or_any(room["stretch"], 1)}
        return {"from": source(reader), "invert": bool(rng.random() < 0.2)} | timing

    def neuron(index: int, settings: dict[str, Any]) -> dict[str, Any]:
        """Often one synapse is left to decide, while the others are seldom active."""
        count = max(settings["need"][0], edge_or_any(sizes.synapses), edge_or_any(sizes.synapses))
        probe = up_to(count - 1) if settings["need"][-1] == 1 and rng.random() < 0.7 else None
        synapses = [synapse(index, probe not in (None, place)) for place in range(count)]
        gate = source(index) if sizes.gates and rng.random() < 0.25 else None
        return {"name": names[index], "gate": gate, "synapses": synapses} | settings

    profiles = [profile() for _ in range(room["profiles"])]
    network = {
        "inputs": inputs,
        "neurons": [neuron(index, profiles[index % len(profiles)]) for index in range(len(names))],
        "outputs": [name for name in names if rng.random() < 0.85] or names,
        "leak_period": min(room["leak_period"], up_to(rng.choice([4, 64]))),
        "architecture": "folded",
        "capacity": room,
        "lanes": sizes.lanes,
    }
    return spec.replace(network=NetworkSpec.model_validate(network))
