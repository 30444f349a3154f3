"""Bitstreams of the examples, what the AXI wrapper costs, and the speed of `build` and the link."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import neurochip
from benchmarks.harness import EXAMPLES, Figure, example, main
from neurochip.boards.bitstream import build_bitstream
from neurochip.chip_spec.bus import BusSpec
from neurochip.sim.virtual_board import VirtualBoard

BITSTREAMS = [
    *((name, "icebreaker") for name in ("speech", "logs", "tone", "pilot")),
    ("verse", "ulx3s"),
    ("pilot", "tangnano9k"),
]
WRAPPINGS = {
    "bare": None,
    "AXI": BusSpec(),
    "AXI, own clock": BusSpec(own_clock=True),
    "Wishbone": BusSpec(protocol="wishbone"),
}


def bitstreams(folder: str) -> Iterator[Figure]:
    for name, board in BITSTREAMS:
        built, where = build_bitstream(example(name), board, folder), f"{name} on {board}"
        yield Figure(f"{where}, highest clock", built.fmax_mhz, "MHz", at_least=built.clock_mhz)
        for key in "logic_cells" if built.used.logic_cells else "luts", "ram_blocks":
            yield Figure(f"{where}, {key}", getattr(built.used, key), at_most=built.available[key])


def wrappers() -> Iterator[Figure]:
    for name in "tone", "pilot":
        for label, bus in WRAPPINGS.items():
            cost = neurochip.estimate(example(name).replace(bus=bus), "ecp5-25f", "route")
            for key in "luts", "flip_flops", "ram_blocks", "fmax_mhz":
                yield Figure(f"{name}, {label}, ecp5-25f, {key}", getattr(cost, key))


def rebuild(folder: str) -> Iterator[Figure]:
    spec = EXAMPLES / "tone/chip.toml"
    command = [sys.executable, "-m", "neurochip", "build", str(spec), "-o", folder]
    subprocess.run(command, check=True, capture_output=True)
    before = _children_seconds()
    subprocess.run(command, check=True, capture_output=True)
    yield Figure("unchanged rebuild of tone", _children_seconds() - before, "CPU s", at_most=2)


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def virtual_board() -> Iterator[Figure]:
    spec = example("tone")
    pulses = np.random.default_rng(0).random((20_000, 1)) < 0.03
    with VirtualBoard(spec) as board, neurochip.open(spec, port=board.port) as chip:
        start = time.process_time()
        chip.run(pulses)
        seconds = time.process_time() - start
    yield Figure("tone on a virtual board", len(pulses) / seconds, "ticks a CPU second")


def figures(data: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        yield from bitstreams(folder)
        yield from wrappers()
        yield from rebuild(folder)
        yield from virtual_board()


if __name__ == "__main__":
    main(figures)
