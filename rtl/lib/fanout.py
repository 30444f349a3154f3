"""Copies of a register, for a signal that would otherwise have to reach across the chip."""

from amaranth import Module, Signal, Value

from neurochip.rtl.lib.logic import registered

COPY_ATTRIBUTE = "neurochip_copy"


def delayed_copy(m: Module, value: Value, name: str) -> Signal:
    """`value` a clock later, in flip-flops with no reset that
    synthesis must not merge with their twins.

    nextpnr replicates nothing itself. The export turns the attribute into `keep` on the cell.
    """
    return registered(m, value, name, attrs={COPY_ATTRIBUTE: 1})
