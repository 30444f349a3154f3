"""The top-level source folders install as parts of the one package, `neurochip`."""

from pathlib import Path

from setuptools import setup

LAYERS = "chip_spec", "golden_model", "rtl", "toolchain", "sim"
FOLDERS = {"neurochip": "neurochip"} | {f"neurochip.{layer}": layer for layer in LAYERS}

setup(
    package_dir=FOLDERS,
    packages=[
        ".".join([package, *marker.parent.relative_to(folder).parts])
        for package, folder in FOLDERS.items()
        for marker in Path(folder).rglob("__init__.py")
    ],
)
