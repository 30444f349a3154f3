"""The printed automaton's area and clock, and the golden model beside Verilator."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import Figure, cpu_seconds, example, main, routed
from benchmarks.verilator_peer import verilator_seconds

AUTOMATON32 = {"name": "automaton32", "automaton": {"alphabet": 32, "delays": 8}}
SYMBOLS = 1_000_000


def figures(data: Path | None) -> Iterator[Figure]:
    spec = neurochip.parse(AUTOMATON32)
    for device, least_mhz, most_luts in ("ecp5-25f", 200, None), ("ice40-hx8k", 130, 2000):
        cost, mhz = routed(spec, device)
        yield Figure(f"automaton32, {device}: LUT4", cost.luts, at_most=most_luts)
        yield Figure(f"automaton32, {device}: flip-flops", cost.flip_flops)
        yield Figure(f"automaton32, {device}: RAM blocks", cost.ram_blocks)
        yield Figure(f"automaton32, {device}: clock", mhz, "MHz", at_least=least_mhz)
    for each in spec, example("text"):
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
