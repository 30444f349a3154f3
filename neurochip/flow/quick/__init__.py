"""Resources from counts that follow the RTL's structure. Imports neither Amaranth nor numba.

Widths, timing and stores come from the chip's plan, as they do for the RTL. Each kind's `tally.py`
counts its logic as the RTL builds it, from adders, comparisons, counters, gates and tables of
constants. Like synthesis, it counts shared logic once, folds constants, and drops what no output
reads: a neuron that needs both a window and its inverse, or a pulse that the next stage ignores.
Each memory goes to flip-flops, LUT RAM or block RAM by the prices in Yosys's own libraries, so RAM
blocks have no fitted term. Each other count is scaled by a coefficient, fitted by ridge regression
towards 1 on synthesised designs.

It cannot see all that logic optimisation finds, which matters most in designs of a few dozen LUTs.
Where LUT RAM and block RAM are priced almost alike, it may pick the other one.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from neurochip.chip_spec.chain import ChipPlan, LinkPlan
from neurochip.chip_spec.waking import WAKE_CYCLES, wake_cycles
from neurochip.flow.quick.bus import count_bus
from neurochip.flow.quick.tally import Tally
from neurochip.toolchain.cells import BY_BLOCK, Breakdown, Resources
from neurochip.toolchain.devices import Family

FAMILIES: tuple[Family, ...] = "ice40", "ecp5"
COEFFICIENTS = Path(__file__).with_name("coefficients.json")

Coefficients = Mapping[str, Mapping[str, Mapping[str, float]]]
"""By family, then resource, then part."""


def tally_of(plan: ChipPlan, family: Family, *, with_state: bool = False) -> Tally:
    """The parts of the module that a spec delivers."""
    bus = plan.spec.bus
    tally = Tally(family, with_state, access=bus is not None)
    for stage in reversed(plan.spec.stages):  # So that each knows which of its outputs are read.
        tally.unread, tally.ignored = tally.ignored | _dropped_fields(plan, stage.name), frozenset()
        stage.kind.load("tally")(tally, plan.stages[stage.name])
        tally.close_block(stage.name)
    for link in plan.links:
        _count_link(tally, link)
        tally.close_block(f"{link.first.stage.name}_link")
    if bus:
        count_bus(tally, plan, bus)
        tally.close_block("bus")
    if wake_cycles(plan):
        tally.adder(WAKE_CYCLES.bit_length())
        tally.add("waking", 1.5, WAKE_CYCLES.bit_length())
        tally.close_block("waking")
    return tally


def _dropped_fields(plan: ChipPlan, name: str) -> frozenset[str]:
    """Those of a stage's result that no later stage takes."""
    links = (link for link in plan.links if link.first.stage.name == name)
    return frozenset(key for link in links for key in link.first.result.keys() - link.rest.word)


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


def resources_by_block(tally: Tally) -> Breakdown:
    """By stage, which is as far as a tally tells blocks apart."""
    blocks, before = {}, Resources(0, 0, 0, 0)
    for name, subtotal in tally.subtotals.items():
        after = resources_of(subtotal)
        blocks[name] = {key: getattr(after, key) - getattr(before, key) for key in BY_BLOCK}
        before = after
    return dict(sorted(blocks.items(), key=lambda each: -each[1]["luts"]))


@cache
def _fitted() -> Coefficients:
    return json.loads(COEFFICIENTS.read_bytes())
