"""The weights, and their steps up and down."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.classifier.plan import ADDRESSED, FOUND, WRITTEN, ClassifierPlan
from neurochip.rtl.classifier.ports import steps
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import shape_of
from neurochip.rtl.lib.logic import delayed, registered


class Weights(Block):
    """Reads a row of weights for each step, and writes it back raised, lowered or erased.

    A write that has begun outlasts a reset. No row is read while it is being written.

    Ports
    -----
    step, active
        A step, and three clocks later which of its lanes have an active feature.
    terms
        Four clocks after a step: its weights, with 0 in the lanes that are not active.
    writing
        A step of an earlier clock has yet to be written.
    """

    step: Any
    active: Signal
    terms: Any
    writing: Signal

    def __init__(self, plan: ClassifierPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                "step": In(steps(plan)),
                "active": In(plan.lanes),
                "terms": Out(shape_of(plan.weight_row["weights"])),
                "writing": Out(1),
            }
        )
        self.ram = self.add_ram(plan.ram("weights"))

    def build(self, m: Module) -> None:
        step, ram, bits = self.step, self.ram, self.plan.classifier.weight_bits
        address = delayed(m, (step.row + step.which)[:-1], ADDRESSED, "read_address")
        m.d.comb += ram.read.addr.eq(address)
        m.d.comb += ram.write.addr.eq(delayed(m, address, WRITTEN - ADDRESSED, "write_address"))

        lanes = [slice(low, low + bits) for low in range(0, len(ram.read.data), bits)]
        terms = Cat(
            Mux(on, ram.read.data[at], 0) for on, at in zip(self.active, lanes, strict=True)
        )
        m.d.comb += self.terms.eq(registered(m, terms, "active_weights"))

        found, active = registered(m, ram.read.data, "found"), registered(m, self.active, "moving")
        up = delayed(m, step.raising, FOUND, "raising")
        moved = Cat(_stepped(found[at], on, up) for on, at in zip(active, lanes, strict=True))
        erasing = delayed(m, step.erasing, FOUND, "erasing")
        m.d.comb += ram.write.data.eq(registered(m, Mux(erasing, 0, moved), "changed"))

        writes = Signal(WRITTEN, reset_less=True)
        m.d.sync += writes.eq(Cat(step.raising | step.lowering | step.erasing, writes))
        m.d.comb += [ram.write.en.eq(writes[-1]), self.writing.eq(writes.any())]


def _stepped(weight: Value, active: Value, up: Value) -> Value:
    """`weight` plus or minus `active`, saturating. Gates, as a carry chain would take more LUTs.

    A bit flips if all below it are 1 on the way up, or 0 on the way down.
    """
    ripples = ~(weight ^ up.replicate(len(weight)))
    moves = active & ~(ripples[:-1].all() & ~ripples[-1])
    return weight ^ Cat(Cat(moves, ripples[:bit]).all() for bit in range(len(weight)))
