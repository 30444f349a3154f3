"""The printed automaton's area and routed clock."""

from collections.abc import Iterator
from pathlib import Path

import neurochip
from benchmarks.harness import Figure, main, routed

AUTOMATON32 = {"name": "automaton32", "automaton": {"alphabet": 32, "delays": 8}}


def figures(data: Path | None) -> Iterator[Figure]:
    spec = neurochip.parse(AUTOMATON32)
    for device, least_mhz, most_luts in ("ecp5-25f", 200, None), ("ice40-hx8k", 130, 2000):
        cost, mhz = routed(spec, device)
        yield Figure(f"automaton32, {device}: LUT4", cost.luts, at_most=most_luts)
        yield Figure(f"automaton32, {device}: flip-flops", cost.flip_flops)
        yield Figure(f"automaton32, {device}: RAM blocks", cost.ram_blocks)
        yield Figure(f"automaton32, {device}: clock", mhz, "MHz", at_least=least_mhz)


if __name__ == "__main__":
    main(figures)
