"""From a synthesised netlist to the resources that it takes."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from neurochip.toolchain.devices import Family

_XILINX_MEMORY_LUTS: dict[str, float] = {
    "SRL.*|RAM(32|64)X1S": 1,
    "RAM(32|64)X1D|RAM128X1S": 2,
    "RAM(32|64)M|RAM128X1D|RAM256X1S": 4,
}
# For each resource: a pattern of cell types, and how much one such cell takes.
COSTS: dict[Family, dict[str, dict[str, float]]] = {
    "ice40": {
        "luts": {"SB_LUT4": 1},
        "flip_flops": {"SB_DFF.*": 1},
        "ram_blocks": {"SB_RAM40_4K.*": 1},
        "dsp_blocks": {"SB_MAC16": 1},
    },
    "ecp5": {  # As in nextpnr's "Total LUT4s".
        "luts": {"LUT4": 1, "CCU2C": 2, "TRELLIS_DPR16X4": 6},
        "flip_flops": {"TRELLIS_FF": 1},
        "ram_blocks": {"DP16KD|PDPW16KD": 1},
        "dsp_blocks": {"MULT18X18D": 1},
        "lut_rams": {"TRELLIS_DPR16X4": 1},
    },
    "xilinx": {  # LUT6 sites, and RAM blocks of 18 kbit.
        "luts": {r"LUT\d|INV": 1, **_XILINX_MEMORY_LUTS},
        "flip_flops": {"FD.*": 1},
        "ram_blocks": {"RAMB18E1": 1, "RAMB36E1": 2},
        "dsp_blocks": {"DSP48E1": 1},
        "lut_rams": _XILINX_MEMORY_LUTS,
        "carry_cells": {"CARRY4": 1},
    },
    "gowin": {  # nextpnr places nothing else in the tile of a LUT RAM.
        "luts": {r"LUT\d|ALU": 1, r"RAM16SDP\d": 8},
        "flip_flops": {"DFF.*": 1, r"RAM16SDP\d": 6},
        "ram_blocks": {"(SP|SDP|DP|pROM)(X9)?B?": 1},
        "dsp_blocks": {"MULT.*": 1},
        "lut_rams": {r"RAM16SDP\d": 1},
        "carry_cells": {"ALU": 1, r"RAM16SDP\d": 6},
    },
}
BY_BLOCK = "luts", "flip_flops", "ram_blocks"
Breakdown = dict[str, dict[str, int]]
"""For each block, its share of each resource in `BY_BLOCK`."""


@dataclass(frozen=True)
class Resources:
    """`logic_cells` is for iCE40, where a LUT, a flip-flop and a carry share one if they can.

    `lut_rams` and `carry_cells` count what only some of a device's logic can be. On iCE40 and
    ECP5 every LUT has a carry, so `carry_cells` is `None`.
    """

    luts: int
    flip_flops: int
    ram_blocks: int
    dsp_blocks: int
    logic_cells: int | None = None
    lut_rams: int = 0
    carry_cells: int | None = None


def count_resources(module: dict[str, Any], family: Family) -> Resources:
    """Count a module of Yosys's JSON netlist."""
    totals = totals_of(Counter(cell["type"] for cell in module["cells"].values()), family)
    return Resources(**totals, logic_cells=_logic_cells(module) if family == "ice40" else None)


def totals_of(types: Counter[str], family: Family) -> dict[str, int]:
    """What so many cells of each type take."""
    return {
        resource: round(
            sum(
                cost * number
                for pattern, cost in costs.items()
                for kind, number in types.items()
                if re.fullmatch(pattern, kind)
            )
        )
        for resource, costs in COSTS[family].items()
    }


def _logic_cells(module: dict[str, Any]) -> int:
    """A flip-flop joins the LUT that feeds only it; a carry joins a LUT with its two inputs."""
    cells = [(cell["type"], cell["connections"]) for cell in module["cells"].values()]
    uses = Counter(bit for _, pins in cells for bits in pins.values() for bit in bits)
    uses.update(bit for port in module["ports"].values() for bit in port["bits"])
    luts = [pins for kind, pins in cells if kind == "SB_LUT4"]
    private = {pins["O"][0] for pins in luts if uses[pins["O"][0]] == 2}
    lone_flip_flops = sum(
        pins["D"][0] not in private for kind, pins in cells if kind.startswith("SB_DFF")
    )
    carries = Counter((p["I0"][0], p["I1"][0]) for kind, p in cells if kind == "SB_CARRY")
    lone_carries = carries - Counter((pins["I1"][0], pins["I2"][0]) for pins in luts)
    return len(luts) + lone_flip_flops + lone_carries.total()
