"""Users' own files as the input, or the subject, of a co-simulation."""

import re
from pathlib import Path

import numpy as np

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.errors import InputError
from neurochip.chip_spec.files import read_lines
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.top import Top
from neurochip.sim.stimulus import Script
from neurochip.toolchain.export import Verilog


def file_stimulus(path: Path, spec: Spec, ticks: int | None, rng: np.random.Generator) -> Script:
    """Bound to a path, a `Stimulus` that plays the file as `run` or `predict` would."""
    script: Script = spec.kind.load("chip").play_file(path, spec, ticks)
    return script


def read_verilog(path: Path, spec: Spec) -> Verilog:
    """A file that is said to implement `spec`."""
    text = "".join(read_lines(path))
    if not re.search(rf"\bmodule\s+{spec.name}\b", text):
        raise InputError(f"{path}: has no module {spec.name}, the name in the spec")
    for port in Top(ChipPlan(spec)).ports:
        if not re.search(rf"\b{port.name}\b", text):
            raise InputError(f"{path}: has no port {port.name}, so it was not made from this spec")
    return Verilog(spec.name, text)
