"""Synthesis attributes of registers, in the spelling of each tool that reads them."""

KEPT = {"keep": "true", "preserve": 1, "dont_merge": 1}
"""Neither merged with a twin nor removed. Yosys and Vivado read `keep`, and Quartus the others."""

SYNCHRONISING = KEPT | {
    "ASYNC_REG": "TRUE",
    "altera_attribute": "-name SYNCHRONIZER_IDENTIFICATION FORCED_IF_ASYNCHRONOUS",
}
"""A stage of a synchroniser: placed beside the next, and never packed into a shift register."""

STORE = "neurochip_store"
"""Marks the registers and RAMs of a store, which the export keeps whole and by name."""
