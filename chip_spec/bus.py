"""The `[bus]` table: a wrapper that fits the core into a system on a chip."""

from typing import Literal

from pydantic import StrictBool

from neurochip.chip_spec.base import Section


class BusSpec(Section):
    """AXI4-Stream for words and AXI4-Lite for registers. `own_clock` adds the port `core_clk`."""

    protocol: Literal["axi"] = "axi"
    own_clock: StrictBool = False
