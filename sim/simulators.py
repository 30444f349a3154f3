"""Which simulators this machine has, and how to get one that it lacks."""

import os
import shutil
import sys
from functools import cache

from neurochip.chip_spec.errors import InputError, ToolError
from neurochip.toolchain.compiler import (
    compiler,
    compiler_version,
    install_command,
    verilator_version,
    version_line,
)

SIMULATORS = ("icarus", "verilator", "cxxrtl")
_OLDEST_VERILATOR = (5, 36)  # What cocotb 2 asks for.


@cache
def has_libpython() -> bool:
    """cocotb loads Python into the simulator. Debian's `python3` comes without that library."""
    from find_libpython import find_libpython

    return bool(os.environ.get("LIBPYTHON_LOC") or find_libpython())


def default_simulator() -> str:
    """Icarus, which also shows undefined values; where cocotb cannot drive it, CXXRTL."""
    if shutil.which("iverilog") and (has_libpython() or not compiler()):
        return "icarus"
    if compiler():
        return "cxxrtl"
    command = install_command("iverilog", "iverilog", "icarus-verilog")
    raise ToolError(f"co-simulation needs Icarus Verilog or a C++ compiler; run: {command}")


@cache
def simulator_version(simulator: str) -> str:
    """The version line of a simulator (for CXXRTL, of the compiler), which must be usable."""
    if simulator not in SIMULATORS:
        raise InputError(f"unknown simulator {simulator!r}; choose from {', '.join(SIMULATORS)}")
    if simulator == "cxxrtl":
        return compiler_version()
    if simulator == "verilator":
        version = verilator_version("cocotb", _OLDEST_VERILATOR)
    else:
        command = install_command("iverilog", "iverilog", "icarus-verilog")
        version = version_line(simulator, "iverilog", "-V", command)
    if not has_libpython():
        python = "python{}.{}".format(*sys.version_info)
        remedy = install_command(f"lib{python}", "python3-libs", "python")
        raise ToolError(
            f"{simulator} needs Python's shared library, which is not installed; run: {remedy}\n"
            "With a C++ compiler, the simulator cxxrtl works without it."
        )
    return version
