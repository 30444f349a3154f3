"""Resources from counts that follow the RTL's structure. Imports neither Amaranth nor numba."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from neurochip.chip_spec.chain import ChipPlan, LinkPlan
from neurochip.flow.quick.bus import count_bus
from neurochip.flow.quick.tally import Tally
from neurochip.toolchain.cells import Resources
from neurochip.toolchain.devices import Family

FAMILIES: tuple[Family, ...] = "ice40", "ecp5"
COEFFICIENTS = Path(__file__).with_name("coefficients.json")

Coefficients = Mapping[str, Mapping[str, Mapping[str, float]]]
"""By family, then resource, then part."""


def tally_of(plan: ChipPlan, family: Family, *, with_state: bool = False) -> Tally:
    """The parts of the module that a spec delivers."""
    bus = plan.spec.bus
    tally = Tally(family, with_state, access=bus is not None)
    for stage in plan.spec.stages:
        stage.kind.load("tally")(tally, plan.stages[stage.name])
    for link in plan.links:
        _count_link(tally, link)
    if bus:
        count_bus(tally, plan, bus)
    return tally


def _count_link(tally: Tally, link: LinkPlan) -> None:
    copies = link.first.latency_cycles if link.streams else 1
    tally.add("link", 4 + link.skips * link.result.size, 1 + copies * link.side.size)
    if link.repeats > 1:
        counters = 2 * link.repeats.bit_length()
        tally.add("link", 2 * counters, counters + link.first.word.size)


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
