"""The C++ compiler, and how to get a program that this machine lacks."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from neurochip.chip_spec.errors import ToolError
from neurochip.toolchain.tools import run_program

LIBRARY = "sim.so"


def compiler() -> str | None:
    """The C++ compiler: `CXX`, or the first usual one on the path."""
    names = [os.environ["CXX"]] if os.environ.get("CXX") else ["c++", "g++", "clang++"]
    return next(filter(None, map(shutil.which, names)), None)


def install_command(debian: str, fedora: str, brew: str) -> str:
    if sys.platform == "darwin":
        return f"brew install {brew}"
    return f"sudo dnf install {fedora}" if shutil.which("dnf") else f"sudo apt-get install {debian}"


def version_line(user: str, program: str, flag: str, remedy: str) -> str:
    """The first line of a program's version. `user` needs it, and `remedy` installs it."""
    if not shutil.which(program):
        raise ToolError(f"{user} needs {program}, which is not installed; run: {remedy}")
    return run_program([program, flag], Path.cwd()).splitlines()[0]


@cache
def compiler_version() -> str:
    remedy = install_command("g++", "gcc-c++", "gcc")
    return version_line("cxxrtl", compiler() or "c++", "--version", remedy)


def driver_source(simulator: str, driver: Path) -> str:
    """The text of a C++ file, after the preludes that give it a design in that simulator."""
    preludes = map(Path(__file__).with_name, ("prelude.cc", f"{simulator}_prelude.cc"))
    return "".join(file.read_text(encoding="utf-8") for file in (*preludes, driver))


def compile_cxx(arguments: Sequence[str], folder: Path) -> None:
    """Compile a library for `ctypes`, or a part of one."""
    flags = "-std=c++17", "-w", "-fPIC", "-fvisibility=hidden"
    run_program([str(compiler()), *flags, *arguments], folder)


def verilator_version(user: str, oldest: tuple[int, int]) -> str:
    """The version line of the Verilator on the path, which `user` needs to be `oldest` or later."""
    remedy = "conda install -c conda-forge verilator"
    version = version_line(user, "verilator", "--version", remedy)
    if tuple(int(part) for part in re.findall(r"\d+", version)[:2]) < oldest:
        raise ToolError(
            f"{user} needs Verilator {oldest[0]}.{oldest[1]:03} or later, not {version}; "
            f"run: {remedy}"
        )
    return version
