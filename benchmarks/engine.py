"""The engine "cxxrtl" in each of its simulators: the wait for its first use, and its pace."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import neurochip
from benchmarks.harness import Figure, cpu_seconds, empty_cache, main
from neurochip.chip_spec.engine import Words
from neurochip.sim.compiled_engine import CHOICE, CompiledEngine
from tests.generators.networks import layer

TICKS = 200_000


def figures(data: Path | None) -> Iterator[Figure]:
    rng, never = np.random.default_rng(0), np.zeros(TICKS, bool)
    pulses = {"pulses": rng.random((TICKS, 32)) < 0.1, "learn": ~never}
    symbols = {"symbol": rng.integers(32, size=TICKS), "learn": ~never}
    symbols |= {"start": never, "replay": never}
    for simulator in "verilator", "cxxrtl":
        with patch.dict(os.environ, {CHOICE: simulator}), empty_cache():
            CompiledEngine(_reaching(2))  # Prepares the tools.
            for on_fire in "mask", "clear":
                spec = layer(seed=7, on_fire=on_fire)
                yield from _measure(f"layer256, {on_fire}, {simulator}", spec, pulses, 400_000)
            for delay in 250, 1020:
                yield from _measure(f"a tap at {delay:,}, {simulator}", _reaching(delay), symbols)


def _reaching(delay: int) -> neurochip.Spec:
    automaton = {"alphabet": 32, "taps": [{"delay": 1}, {"delay": delay}]}
    return neurochip.parse({"name": "far", "automaton": automaton})


def _measure(
    name: str, spec: neurochip.Spec, words: Words, pace: int | None = None
) -> Iterator[Figure]:
    waited = cpu_seconds(partial(CompiledEngine, spec), repeats=1)
    yield Figure(f"{name}: export and compile", waited, "s", at_most=30)
    seconds = cpu_seconds(partial(CompiledEngine(spec).process, words))
    yield Figure(f"{name}: pace", TICKS / seconds, "ticks/s", at_least=pace)


if __name__ == "__main__":
    main(figures)
