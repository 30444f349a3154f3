"""Fails if the installed package lacks a file of the checkout: setuptools omits them silently."""

import subprocess
import sys
from pathlib import Path

import neurochip

installed = Path(neurochip.__file__).parent
folders = ["chip_spec", "golden_model", "rtl", "toolchain", "sim", "neurochip"]
tracked = subprocess.check_output(["git", "-C", sys.argv[1], "ls-files", *folders], text=True)
missing = [
    name for name in tracked.split() if not (installed / name.removeprefix("neurochip/")).exists()
]
sys.exit(f"missing from the wheel: {missing}" if missing else 0)
