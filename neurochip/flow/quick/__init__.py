"""Resources from counts that follow the RTL's structure. Imports neither Amaranth nor numpy."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from neurochip.chip_spec.spec import Spec
from neurochip.flow.quick.bus import count_bus
from neurochip.flow.quick.tally import Tally
from neurochip.kinds.automaton.tally import count_automaton
from neurochip.kinds.controller.tally import count_controller
from neurochip.kinds.network.tally_folded import count_folded
from neurochip.kinds.network.tally_parallel import count_parallel
from neurochip.toolchain.cells import Resources
from neurochip.toolchain.devices import Family

FAMILIES: tuple[Family, ...] = "ice40", "ecp5"
COEFFICIENTS = Path(__file__).with_name("coefficients.json")

Coefficients = Mapping[str, Mapping[str, Mapping[str, float]]]
"""By family, then resource, then part."""


def tally_of(spec: Spec, family: Family, *, with_state: bool = False) -> Tally:
    """The parts of the module that a spec delivers."""
    tally = Tally(family, with_state)
    if spec.automaton:
        count_automaton(tally, spec.automaton)
    elif spec.network and spec.network.architecture == "folded":
        count_folded(tally, spec.network, fixed=spec.controller is not None)
    elif spec.network:
        count_parallel(tally, spec.network, access=spec.bus is not None)
    if spec.controller and spec.network:
        count_controller(tally, spec.controller, spec.network)
    if spec.bus:
        count_bus(tally, spec.bus)
    if tally.near_limits:  # Only the core knows what it refuses.
        from neurochip.chip_spec.chain import ChipPlan

        ChipPlan(spec)
    return tally


def resources_of(tally: Tally, coefficients: Coefficients | None = None) -> Resources:
    """Each part's count times its coefficient, which is 1 for a part that was never fitted."""
    fitted = (coefficients or _fitted())[tally.family]

    def total(resource: str, parts: Mapping[str, float]) -> int:
        return round(sum(n * fitted[resource].get(part, 1) for part, n in parts.items()))

    luts, flip_flops = total("luts", tally.luts), total("flip_flops", tally.flip_flops)
    cells = None
    if tally.family == "ice40":
        cells = max(luts + total("lone_cells", tally.lone_cells), luts, flip_flops)
    return Resources(luts, flip_flops, tally.ram_blocks, 0, cells, tally.lut_rams)


@cache
def _fitted() -> Coefficients:
    return json.loads(COEFFICIENTS.read_bytes())
