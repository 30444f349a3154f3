"""The software peer: Verilator's optimised build of a core, in a C++ harness."""

import tempfile
from pathlib import Path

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
    verilog, harness, plan = export_core(spec), _HARNESS.read_text(), ChipPlan(spec)

    def build(work: Path) -> None:
        (work / "top.v").write_text(verilog.text, encoding="utf-8")
        (work / "harness.cc").write_text(harness)
        run_program(["verilator", *_FLAGS, "top.v", "harness.cc"], work)

    built = cached("peer", (verilog, harness, _FLAGS, simulator_version("verilator")), build)
    with tempfile.TemporaryDirectory() as folder:
        plan.encode(words).tofile(Path(folder) / "words")
        command = [str(built / "obj_dir/Vtop"), "words", str(lanes(plan.word.size))]
        return min(float(run_program(command, Path(folder)).split()[0]) for _ in range(3))
