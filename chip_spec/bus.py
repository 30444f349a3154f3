"""The `[bus]` table: a wrapper that fits the core into a system on a chip."""

from typing import Literal

from pydantic import StrictBool

from neurochip.chip_spec.base import Section

STREAM_DEPTH = 16
"""Of a queue between two clocks. A place in it takes about 8 clocks to come round."""
QUEUE_CYCLES = 2
"""What the stream adapter's queue adds to a result's latency."""


def full_rate_credits(latency_cycles: int, spacing_cycles: int) -> int:
    """Enough that a credit is back, one clock after its result has left, before it is needed."""
    return max(2, -(-(latency_cycles + QUEUE_CYCLES + 1) // spacing_cycles))


class BusSpec(Section):
    """A wrapper with registers, for a system on a chip."""

    protocol: Literal["axi", "wishbone"] = "axi"
    """`"axi"` gives registers on AXI4-Lite, with AXI4-Stream beside them. `"wishbone"` gives the
    registers on Wishbone."""
    own_clock: StrictBool = False
    """Adds the port `core_clk`, which runs the core at any ratio to the bus's clock. It must keep
    running."""
