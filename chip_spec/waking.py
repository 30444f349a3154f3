"""How long a core takes to start."""

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.stores import RamStore

WAKE_CYCLES = 1024
"""An iCE40's block RAM reads 0 for about 3 µs after configuration. This is 3 µs at 341 MHz, which
is more than any iCE40 gives a core. It is a power of two."""
COLD_RESET_CYCLES = 64
"""The first reset where there are no power-up values. It flushes the registers that have none."""


def wake_cycles(plan: ChipPlan) -> int:
    """For how many clocks the delivered module takes no word: 0 if it can have no block RAM."""
    stores = (store for stage in plan.stages.values() for store in stage.stores.values())
    has_ram = any(isinstance(s, RamStore) and s.bits and s.style != "lut" for s in stores)
    return WAKE_CYCLES if has_ram or plan.spec.bus else 0
