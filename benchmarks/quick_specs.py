"""The seeded random specs that the quick estimate is fitted on, and those that check it."""

import math
from typing import Any

import numpy as np

import neurochip
from tests.generators.automata import random_automaton
from tests.generators.choices import pick_with
from tests.generators.networks import random_network

KINDS = "parallel", "folded", "automaton", "controller"


class Dice:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def pick(self, *choices: Any) -> Any:
        return pick_with(self.rng, *choices)

    def number(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high + 1))

    def size(self, low: int, high: int) -> int:
        """Every doubling is as likely as every other."""
        return int(math.exp(self.rng.uniform(math.log(low), math.log(high + 1))))

    def chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)


def sample(kind: str, seed: int) -> neurochip.Spec:
    """A quarter of networks and automata have the rarer keys, and one spec in eight a [bus]."""
    rng = np.random.default_rng([KINDS.index(kind), seed])
    dice, unusual = Dice(rng), seed % 4 == 3
    if kind == "controller":
        spec = _controller(dice)
    elif kind == "automaton":
        spec = random_automaton(rng) if unusual else _automaton(dice)
    else:
        spec = random_network(rng, kind) if unusual else _network(dice, kind)
    return spec.replace(bus={"own_clock": seed % 16 == 14}) if seed % 8 == 6 else spec


def _network(dice: Dice, architecture: str) -> neurochip.Spec:
    names = [f"n{n}" for n in range(dice.size(1, 256 if architecture == "parallel" else 2048))]
    inputs = [f"x{i}" for i in range(dice.size(2, 32))]
    delay, stretch = dice.pick(0, 3, 7, 7, 15, 15, 31), dice.pick(1, 2, 3, 4, 4, 4, 6, 8)
    most = dice.pick(2, 3, 4, 4, 5, 6, 8)
    fewest, table = dice.pick(1, 2, most), dice.pick(0, 1, 3, 6, 13)
    loops, gates, inverts = dice.pick(0, 0, 0.1, 0.3), dice.pick(0, 0, 0.2), dice.pick(0, 0, 0.15)
    clears, train_at = dice.pick(0, 0.5, 1, 1), dice.pick(None, None, 0, 2, 4, 8, 8, 20)

    def source() -> str:
        return dice.pick(*(names if dice.chance(loops) else inputs))

    def synapse() -> dict[str, Any]:
        timing = {"delay": dice.number(0, delay), "stretch": dice.number(1, stretch)}
        return {"from": source(), "invert": dice.chance(inverts)} | timing

    def neuron(name: str) -> dict[str, Any]:
        count = dice.number(fewest, most)
        later = [dice.number((count + 1) // 2, count) for _ in range(dice.number(0, table))]
        return {
            "name": name,
            "synapses": [synapse() for _ in range(count)],
            "need": sorted([dice.number(1, count) if table == 1 else count, *later], reverse=True),
            "train_at": dice.number(0, 15) if train_at is None else train_at,
            "on_fire": "clear" if dice.chance(clears) else "mask",
            "gate": source() if dice.chance(gates) else None,
        }

    network = {"inputs": inputs, "neurons": list(map(neuron, names)), "architecture": architecture}
    return neurochip.parse({"name": "sample", "network": network})


def _automaton(dice: Dice) -> neurochip.Spec:
    while True:
        symbols, delays = dice.size(2, 80), dice.size(1, 12)
        top = dice.pick(1, 1, 1, 2, 3, 3, 7, 15, 31, 255)
        if symbols * delays * top.bit_length() <= 800:  # Larger ones take minutes to synthesise.
            table = {"alphabet": symbols, "delays": delays, "weight_max": top}
            return neurochip.parse({"name": "sample", "automaton": table})


def _controller(dice: Dice) -> neurochip.Spec:
    axes = [f"axis{k}" for k in range(dice.number(1, 3))]
    levels = [{"name": a, "column": a, "edges": list(range(dice.number(1, 5)))} for a in axes]
    network = {
        "levels": levels,
        "neurons": [{"template": "grid", "name": "cell", "axes": axes}],
        "defaults": {"train_at": dice.pick(0, 0, 2)},
        "architecture": dice.pick("parallel", "parallel", "parallel", "folded"),
    }
    images = neurochip.parse({"name": "sample", "network": network}).network.output_names
    actions = [f"a{k}" for k in range(dice.size(2, 6))]
    controller = {
        "actions": actions,
        "innate": {dice.pick(*images): dice.pick(-1.0, 1.0) for _ in range(dice.pick(0, 0, 3))},
        "law": {dice.pick(*images): dice.pick(*actions) for _ in range(dice.pick(0, 0, 0, 2))},
        "images_at_once": dice.pick(1, 1, 2, 4, 4, 8),
        "memory": dice.pick(1, 2, 4, 8, 16, 32),
        "hold": dice.pick(1, 1, 8, 100),
        "horizon": dice.pick(4, 16, 32, 128),
        "look_ahead": dice.pick(1, 4, 4, 30),
        "decision_time": dice.pick([], [], [0.0, 1.0]),
        "curiosity": dice.pick(0.0, 0.0, 0.5),
        "explore": dice.pick(0.0, 0.05),
        "reward_scale": 1,
        "reward_bits": dice.pick(2, 4, 8, 12, 16, 16),
    }
    return neurochip.parse({"name": "sample", "network": network, "controller": controller})
