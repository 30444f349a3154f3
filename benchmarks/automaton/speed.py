"""The automaton's golden model beside Verilator."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.automaton.hardware import AUTOMATON32
from benchmarks.harness import Figure, cpu_seconds, example, main
from benchmarks.verilator_peer import verilator_seconds

SYMBOLS = 1_000_000


def figures(data: Path | None) -> Iterator[Figure]:
    for each in neurochip.parse(AUTOMATON32), example("text"):
        yield from _beside_verilator(each)


def _beside_verilator(spec: neurochip.Spec) -> Iterator[Figure]:
    """Both learn the same random symbols; the model through `chip.learn`."""
    chip = neurochip.open(spec)
    symbols = np.random.default_rng(0).integers(chip.automaton.symbols, size=SYMBOLS)
    never = np.zeros(SYMBOLS, bool)
    words = {"symbol": symbols, "start": never, "replay": never, "learn": ~never}
    ours, theirs = cpu_seconds(lambda: chip.learn(symbols)), verilator_seconds(spec, words)
    yield Figure(f"{spec.name}, model", SYMBOLS / ours / 1e6, "M symbols/s")
    yield Figure(f"{spec.name}, Verilator", SYMBOLS / theirs / 1e6, "M symbols/s")
    yield Figure(f"{spec.name}, model over Verilator", theirs / ours, "times", at_least=2)


if __name__ == "__main__":
    main(figures)
