"""The software peer: Verilator's optimised build of a core, in a C++ harness."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import neurochip
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import Words
from neurochip.chip_spec.words import lanes
from neurochip.sim.simulators import simulator_version
from neurochip.toolchain.cache import cached
from neurochip.toolchain.export import export_core
from neurochip.toolchain.tools import run_program

_HARNESS = Path(__file__).with_suffix(".cc")
_FLAGS = [
    *("--cc", "--exe", "--build", "-j", "2", "--prefix", "Vtop", "-Wno-fatal", "-Wno-lint"),
    *("-O3", "--x-assign", "fast", "--x-initial", "fast", "--no-assert"),
    *("-MAKEFLAGS", "OPT_FAST=-O3", "-CFLAGS", "-march=native"),
]


def verilator_seconds(spec: neurochip.Spec, words: Words) -> float:
    """The least processor time of three runs over `words`, without building, loading or packing."""
    with tempfile.TemporaryDirectory() as folder:
        command = _command(spec, [words], Path(folder))
        return min(float(run_program(command, Path(folder)).split()[0]) for _ in range(3))


def verilator_results(spec: neurochip.Spec, batches: Iterable[Words]) -> tuple[np.ndarray, int]:
    """The `o` payloads of a core that starts blank, and its clocks at the full rate."""
    plan = ChipPlan(spec)
    with tempfile.TemporaryDirectory() as folder:
        command = [*_command(spec, batches, Path(folder)), "results"]
        clocks = int(run_program(command, Path(folder)).split()[1])
        # Verilator holds a port in the narrowest integer, or past 64 bits in lanes.
        kind = "u1" if plan.result.size <= 8 else "u2" if plan.result.size <= 16 else "u4"
        results = np.fromfile(Path(folder) / "results", kind).astype(np.uint32)
    return results.reshape(-1, lanes(plan.result.size)), clocks


def _command(spec: neurochip.Spec, batches: Iterable[Words], folder: Path) -> list[str]:
    """Build the harness, and put its words in `folder`."""
    verilog, harness, plan = export_core(spec), _HARNESS.read_text(), ChipPlan(spec)

    def build(work: Path) -> None:
        (work / "top.v").write_text(verilog.text, encoding="utf-8")
        (work / "harness.cc").write_text(harness)
        run_program(["verilator", *_FLAGS, "top.v", "harness.cc"], work)

    built = cached("peer", (verilog, harness, _FLAGS, simulator_version("verilator")), build)
    with (folder / "words").open("wb") as file:
        for words in batches:
            plan.encode(words).tofile(file)
    return [str(built / "obj_dir/Vtop"), "words", str(lanes(plan.word.size))]
