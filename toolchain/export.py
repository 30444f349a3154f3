"""The Verilog of a spec, from the cache where it can be."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from amaranth.lib import wiring

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.engine import State
from neurochip.chip_spec.spec import Spec
from neurochip.rtl.header import header_of
from neurochip.rtl.top import Top
from neurochip.toolchain.cache import cached, source_digest, state_digest
from neurochip.toolchain.verilog import to_verilog

Design = tuple[wiring.Component, list[str]]
"""A top module, and the lines of the comment above it."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Verilog:
    """The text of a design whose top module is `name`."""

    name: str
    text: str


def export_top(spec: Spec, *, state: State | None = None) -> Verilog:
    """What users get: the core, inside the wrapper if the spec has a `[bus]`."""

    def make() -> Design:
        top = Top(ChipPlan(spec, state))
        return top.component(), header_of(top)

    return export(spec, state, "top", make)


def export_core(spec: Spec) -> Verilog:
    """The blank core with no wrapper."""
    return export_top(spec.replace(bus=None))


def export(spec: Spec, state: State | None, variant: str, make: Callable[[], Design]) -> Verilog:
    """The design that `make` gives. `variant` tells it from others of this spec and state."""

    def generate(work: Path) -> None:
        log.info("Generating Verilog for %s", spec.name)
        component, header = make()
        (work / "top.v").write_bytes(to_verilog(component, spec.name, header).encode())

    key = source_digest(), spec.digest, state_digest(state), variant
    return Verilog(spec.name, (cached("verilog", key, generate) / "top.v").read_bytes().decode())
