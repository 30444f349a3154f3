"""Compiles Verilog, through Verilator, into a library that Python can load."""

import ctypes
import logging
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from neurochip.chip_spec.errors import ToolError
from neurochip.rtl.ports import Port
from neurochip.toolchain.cache import cached, toolchain_digest
from neurochip.toolchain.compiler import (
    LIBRARY,
    compile_cxx,
    compiler_version,
    driver_source,
    verilator_version,
)
from neurochip.toolchain.export import Verilog
from neurochip.toolchain.hierarchy import declarations
from neurochip.toolchain.ram_text import without_zero_rows
from neurochip.toolchain.scopes import STORE_PREFIX
from neurochip.toolchain.syntax import span
from neurochip.toolchain.tools import run_program

_OLDEST = (5, 6)
"""The oldest that has been tried."""
_RUNTIME = "verilated.cpp", "verilated_threads.cpp"
_TOP = "neurochip_engine"
_FLAGS = [
    *("--cc", "--prefix", "Vtop", "--top-module", _TOP, "-Mdir", "model", "-O3"),
    *("-Wno-fatal", "-Wno-lint", "-Wno-MULTIDRIVEN", "--x-assign", "0", "--x-initial", "0"),
    *("--output-split", "0", "--output-split-cfuncs", "500"),
]
_PUBLIC = f'`verilator_config\npublic_flat_rd -module "*" -var "{STORE_PREFIX}*"\n'

log = logging.getLogger(__name__)


def is_usable() -> bool:
    try:
        return bool(verilator_version("this engine", _OLDEST))
    except ToolError:
        return False


def compile_library(verilog: Verilog, ports: Sequence[Port], driver: Path) -> ctypes.CDLL:
    """Build `driver`, a C++ file that follows the prelude, and so the design."""
    source = driver_source("verilator", driver)
    tools = verilator_version("this engine", _OLDEST), shutil.which("verilator"), compiler_version()

    def build(work: Path) -> None:
        root = Path(run_program(["verilator", "--getenv", "VERILATOR_ROOT"], work).splitlines()[-1])
        flags = [f"-I{root / 'include'}", f"-I{root / 'include/vltstd'}", "-DVL_TIME_CONTEXT"]
        runtime = cached("tools", (tools, flags, _RUNTIME), lambda at: _build_runtime(flags, at))
        log.info("Compiling %s with Verilator", verilog.name)
        model = work / "model"
        model.mkdir()
        text = without_zero_rows(verilog.text) + _surroundings(verilog, ports)
        (model / "top.v").write_bytes(text.encode())
        (model / "public.vlt").write_text(_PUBLIC)
        (model / "ports.h").write_text("".join(f"PORT({p.name}, {p.width})\n" for p in ports))
        run_program(["verilator", *_FLAGS, "model/public.vlt", "model/top.v"], work)

        # What runs only at power-up is half of the code, and is not worth optimising.
        files = sorted(file.name for file in model.glob("*.cpp"))
        once = [name for name in files if "Slow" in name or "Syms" in name]
        often = [name for name in files if name not in once]
        (model / "once.cc").write_text(_including(once))
        (model / "driver.cc").write_text(_including(often) + source, encoding="utf-8")
        compile_cxx([*flags, "-O0", "-c", "once.cc"], model)
        linked = ["once.o", str(runtime / "runtime.o"), "-shared", "-pthread"]
        compile_cxx([*flags, "-O2", "driver.cc", *linked, "-o", f"../{LIBRARY}"], model)
        shutil.rmtree(model)

    key = verilog, source, toolchain_digest(), tools
    return ctypes.CDLL(str(cached("verilated", key, build) / LIBRARY))


def _build_runtime(flags: Sequence[str], work: Path) -> None:
    log.info("Preparing Verilator; only the first use takes these few seconds")
    (work / "runtime.cc").write_text(_including(_RUNTIME))
    compile_cxx([*flags, "-O1", "-c", "runtime.cc"], work)


def _including(files: Iterable[str]) -> str:
    return "".join(f'#include "{name}"\n' for name in files)


def _surroundings(verilog: Verilog, ports: Sequence[Port]) -> str:
    """A top module with one more input, `settle`, on which the stores' registers are assigned.

    Verilator works out logic only after what it reads was assigned, so it would miss a register
    that the driver overwrites. Declaring them writable makes it do so thrice a clock instead.
    """
    declared = (f"{'input' if p.is_input else 'output'} {span(p.width)}{p.name}" for p in ports)
    registers = (
        ".".join(("core", *found.path, found.name))
        for found in declarations(verilog.text, verilog.name)
        if found.name.startswith(STORE_PREFIX) and found.is_register and not found.rows
    )
    return (
        f"module {_TOP} (input settle, {', '.join(declared)});\n"
        f"  {verilog.name} core (.*);\n"
        + "".join(f"  always @(posedge settle) {name} <= {name};\n" for name in registers)
        + "endmodule\n"
    )
