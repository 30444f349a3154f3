"""Which neurons have spiked in which parts of the example."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.classifier.plan import ClassifierPlan
from neurochip.chip_spec.stores import RamStore
from neurochip.chip_spec.words import levels
from neurochip.rtl.classifier.ports import steps
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed, registered, select


class Features(Block):
    """Marks each spike in its part's row, a word a clock, and reads the marks out by slices.

    Ports
    -----
    i
        The words that the core takes. None comes during a walk.
    step, active
        The marks of a step's slice are in `active` three clocks later. `clearing` wipes its row.
    writing
        The word of the last clock has yet to reach the RAM.
    """

    i: stream.Interface
    step: Any
    active: Signal
    writing: Signal

    def __init__(self, plan: ClassifierPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                "i": In(stream.Signature(struct(plan.word), always_ready=True)),
                "step": In(steps(plan)),
                "active": Out(plan.lanes),
                "writing": Out(1),
            }
        )
        store = plan.stores["features"]
        self.ram = self.add_ram(store) if isinstance(store, RamStore) else None
        if not isinstance(store, RamStore):
            self.only_part = self.add_registers(store)[0]

    def build(self, m: Module) -> None:
        plan = self.plan
        row = self._in_ram(m) if self.ram else self._in_register(m)
        if not plan.takes_packets:
            slices = (row[low : low + plan.lanes] for low in range(0, len(row), plan.lanes))
            row = select(slices, delayed(m, self.step.slice, 2, "slice"))
        m.d.comb += self.active.eq(registered(m, row, "active_lanes"))

    def _in_register(self, m: Module) -> Value:
        """Cleared two clocks late, as that is when the last step of a walk reads it."""
        with m.If(self.i.valid):
            m.d.sync += self.only_part.eq(self.only_part | self.i.payload.spikes.as_value())
        m.d.sync += self.writing.eq(self.step.clearing)
        with m.If(self.writing):
            m.d.sync += self.only_part.eq(0)
        return self.only_part

    def _in_ram(self, m: Module) -> Value:
        """Read, add the marks, write. Returns the row, two clocks after it was addressed."""
        plan, ram, step, word = self.plan, self.ram, self.step, self.i.payload
        assert ram is not None
        part = word.part if plan.parts > 1 else Const(0)
        marking = self.i.valid & (part < plan.parts)
        if plan.takes_packets:
            lane_bits, slice_bits = levels(plan.lanes), levels(plan.slices)
            marking &= ~word.last
            marks = Cat(word.address[:lane_bits] == lane for lane in range(plan.lanes))
            marked = Cat(word.address[lane_bits : lane_bits + slice_bits], part)
            walked = Cat(step.slice[:slice_bits], step.part)
        else:
            marks, marked, walked = word.spikes.as_value(), part, step.part
        m.d.comb += ram.read.addr.eq(Mux(marking, marked, walked))
        address = registered(m, ram.read.addr, "address")
        marks = registered(m, Mux(marking, marks, 0), "marks")
        m.d.sync += self.writing.eq(marking | step.clearing)

        # `held` stands in for a row that is being written. A clearing zeroes it and does the same,
        # so that each bit has four inputs and takes one LUT.
        held = Signal(len(marks), reset_less=True)
        collides = self.writing & (address == ram.read.addr)
        row = marks | Mux(registered(m, collides | step.clearing, "use_held"), held, ram.read.data)
        m.d.comb += [ram.write.en.eq(self.writing), ram.write.addr.eq(address)]
        m.d.comb += ram.write.data.eq(row)
        m.d.sync += held.eq(Mux(step.clearing, 0, row))
        return held
