"""Copies of a register, for a signal that would otherwise have to reach across the chip."""

from amaranth import Module, Signal, Value

from neurochip.rtl.lib.attributes import KEPT
from neurochip.rtl.lib.logic import registered


def delayed_copy(m: Module, value: Value, name: str) -> Signal:
    """`value` a clock later, in flip-flops that synthesis must not merge with their twins.

    They have no reset. nextpnr replicates nothing itself.
    """
    return registered(m, value, name, attrs=KEPT)
