"""The C++ compiler, and how to get a program that this machine lacks."""

import os
import shutil
import sys
from functools import cache
from pathlib import Path

from neurochip.chip_spec.errors import ToolError
from neurochip.toolchain.tools import run_program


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
