"""Random specs of every kind, on their exported Verilog in CXXRTL, against the golden models."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, main
from neurochip.chip_spec.chain import ChipPlan
from tests.generators.automata import random_automaton
from tests.generators.controllers import random_controller
from tests.generators.networks import random_network

# How to draw a spec, how many to draw, and the most clocks and ticks to run each for.
KINDS: dict[str, tuple[Callable[[np.random.Generator], neurochip.Spec], int, int, int]] = {
    "parallel": (partial(random_network, architecture="parallel"), 220, 450_000, 450_000),
    "folded": (partial(random_network, architecture="folded"), 100, 300_000, 15_000),
    "automaton": (random_automaton, 130, 400_000, 60_000),
    "controller": (random_controller, 50, 1_000_000, 3000),
}


def soak(kind: str) -> tuple[int, int, int]:
    """The numbers of specs, of ticks, and of specs with a mismatch."""
    draw, count, clocks, most_ticks = KINDS[kind]
    ticks = failures = 0
    for seed in range(1000, 1000 + count):  # The tests use the low seeds.
        spec = draw(np.random.default_rng(seed))
        length = min(most_ticks, max(200, clocks // ChipPlan(spec).clocks_per_tick))
        report = neurochip.cosimulate(spec, simulator="cxxrtl", ticks=length, seed=seed)
        ticks, failures = ticks + report.ticks, failures + bool(report.mismatches)
        print(kind, seed, report.ticks, report.first_mismatch or "ok", file=sys.stderr)
    return count, ticks, failures


def figures(data: Path | None) -> Iterator[Figure]:
    totals = np.zeros(3, int)
    for kind in KINDS:
        totals += (outcome := soak(kind))
        yield Figure(f"{kind}: ticks in {outcome[0]} specs", outcome[1])
    yield Figure("specs", totals[0], at_least=500)
    yield Figure("ticks", totals[1], at_least=100_000_000)
    yield Figure("specs with a mismatch", totals[2], at_most=0)


if __name__ == "__main__":
    main(figures)
