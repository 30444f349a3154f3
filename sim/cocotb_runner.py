"""Builds Verilog in Icarus or Verilator, and runs the cocotb test on it."""

import logging
import pickle
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from cocotb_tools.runner import Runner, get_runner

from neurochip.chip_spec.errors import NeurochipError, ToolError
from neurochip.sim.bench import BenchRun
from neurochip.sim.report import CosimReport
from neurochip.sim.simulators import simulator_version
from neurochip.toolchain.cache import cached
from neurochip.toolchain.export import Verilog

WORK_VARIABLE = "NEUROCHIP_BENCH"
JOB, OUTCOME = "job.pickle", "outcome.pickle"
PROGRESS = "progress"
"""The test sets this file's length to the number of ticks done."""

_BUILD_ARGUMENTS = {
    "icarus": [],
    "verilator": ["-Wno-fatal", "-Wno-lint", "--output-split", "0"],
}

log = logging.getLogger(__name__)


def run_cocotb(job: BenchRun, verilog: Verilog, progress: Callable[[int], object]) -> CosimReport:
    """Run the bench under `job.simulator`."""
    built = build(verilog, job.simulator)
    with tempfile.TemporaryDirectory(prefix="neurochip-") as folder, ThreadPoolExecutor() as pool:
        work = Path(folder)
        (work / JOB).write_bytes(pickle.dumps(job))
        (work / PROGRESS).touch()
        running, done = pool.submit(_test, job.simulator, verilog.name, built, work), 0
        while not running.done():
            wait([running], timeout=0.2)
            ticks = (work / PROGRESS).stat().st_size
            progress(ticks - done)
            done = ticks
        running.result()
        if not (work / OUTCOME).exists():
            raise _failure(job.simulator, work / "test.log")
        outcome: CosimReport | NeurochipError = pickle.loads((work / OUTCOME).read_bytes())
    if isinstance(outcome, NeurochipError):
        raise outcome
    return outcome


def build(verilog: Verilog, simulator: str) -> Path:
    """The folder that holds the compiled simulation."""
    arguments = _BUILD_ARGUMENTS[simulator]

    def compile_design(work: Path) -> None:
        log.info("Building %s in %s", verilog.name, simulator)
        (work / "top.v").write_bytes(verilog.text.encode())
        try:
            _runner(simulator).build(
                sources=[work / "top.v"],
                hdl_toplevel=verilog.name,
                build_dir=work / "objects",
                build_args=arguments,
                timescale=("1ns", "1ps"),
                log_file=work / "build.log",
            )
        except (RuntimeError, SystemExit):  # A compiler that was killed may leave half a product.
            raise _failure(simulator, work / "build.log") from None
        product = work / "objects" / ("sim.vvp" if simulator == "icarus" else verilog.name)
        if not product.exists():
            raise _failure(simulator, work / "build.log")
        product.rename(work / product.name)
        shutil.rmtree(work / "objects")

    # A Verilator build links against cocotb's libraries where they lie.
    cocotb = metadata.distribution("cocotb")
    key = verilog, arguments, simulator_version(simulator), cocotb.version, cocotb.locate_file("")
    return cached(simulator, key, compile_design)


def _test(simulator: str, top: str, built: Path, work: Path) -> None:
    # The outcome file tells what happened, so the runner's own verdict is not needed.
    with suppress(RuntimeError, SystemExit):
        _runner(simulator).test(
            test_module="neurochip.sim.cocotb_bench",
            hdl_toplevel=top,
            hdl_toplevel_lang="verilog",
            build_dir=built,
            test_dir=work,
            extra_env={WORK_VARIABLE: str(work), "COCOTB_REWRITE_ASSERTION_FILES": ""},
            log_file=work / "test.log",
        )


def _runner(simulator: str) -> Runner:
    runner = get_runner(simulator)
    runner.log.disabled = True
    # Python sets the pace here, so optimising Verilator's C++ would only lengthen the build.
    runner.env["GNUMAKEFLAGS"] = "OPT_FAST=-O0 OPT_GLOBAL=-O0"
    return runner


def _failure(simulator: str, log_file: Path) -> ToolError:
    lines = log_file.read_text(errors="replace").splitlines() if log_file.exists() else []
    return ToolError(
        "\n  ".join([f"{simulator} failed or was killed before it finished:", *lines[-25:]])
    )
