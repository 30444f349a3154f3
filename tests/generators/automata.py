"""Seeded random automata that hardware can build, for property tests and long runs."""

from functools import partial
from typing import Any

import numpy as np

import neurochip
from tests.generators.choices import pick_with


def random_automaton(rng: np.random.Generator) -> neurochip.Spec:
    table = automaton_table(rng)
    return neurochip.parse({"name": "memory", "seed": int(rng.integers(1000)), "automaton": table})


def printed_table(rng: np.random.Generator) -> dict[str, Any]:
    """Only the keys of the automaton as it was printed, and the end mark."""
    pick = partial(pick_with, rng)
    table = {"alphabet": pick(1, 2, 3, 5, 8, 13, 27, 32), "delays": pick(1, 2, 3, 5, 8)}
    return table | {"weight_max": pick(1, 1, 2, 3, 15), "boundaries": pick(False, True)}


def hashed_table(rng: np.random.Generator) -> dict[str, Any]:
    """With the error rule and at least one hashed tap."""
    while True:
        table = automaton_table(rng)
        if "rule" in table and any("rows" in tap for tap in table.get("taps", ())):
            return table


def automaton_table(rng: np.random.Generator) -> dict[str, Any]:
    """Any mix of settings, with sizes of 1, sizes that are no power of two, and long delays."""
    pick = partial(pick_with, rng)

    def tap() -> dict[str, int]:
        hashed = {"span": pick(1, 2, 3, 5, 12), "rows": pick(2, 7, 16, 50, 64, 512)}
        return {"delay": pick(1, 1, 2, 3, 7, 66)} | pick({}, hashed, hashed)

    symbols, top = pick(1, 2, 3, 5, 8, 13, 27, 32, 70, 256), pick(1, 1, 2, 3, 15, 20, 300)
    count = pick(1, 2, 3, 5, 8 if symbols * top.bit_length() < 100 else 2)
    table = {
        "alphabet": symbols,
        "weight_max": top,
        "reward": min(pick(1, 1, 2, 100), top),
        "age_every": pick(0, 0, 1, 5),
        "boundaries": pick(False, True),
        "alarm": pick(None, count),
        "lanes": pick(None, 32) if symbols > 32 else pick(None, None, 4, 1 if symbols < 8 else 16),
        "ram": pick("auto", "block"),
    }
    table |= pick({"delays": count}, {"taps": [tap() for _ in range(count)]})
    table |= pick({}, {"rule": "error", "margin": min(pick(1, 3, 40), top * count)})
    return table
