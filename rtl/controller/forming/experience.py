"""The ring of recent steps, and the walk back through it."""

from typing import Any

from amaranth import Cat, Const, Module, Signal
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.forming.plan import FormingPlan
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered, total


class Experience(Block):
    """Holds the latest steps, and counts all that were learned. Reset keeps both.

    Ports
    -----
    remember, new
        Pulse to add `new` and to point at it.
    back, leap, random
        Pulse one to point at the step before, or at a random one.
    step, at_newest
        What is pointed at, from two clocks after a pulse.
    halvings
        How often learning and exploring have been halved.
    erasing, erased_row
        Blank that row, and the counts.
    """

    remember: Signal
    new: Any
    back: Signal
    leap: Signal
    random: Signal
    step: Any
    at_newest: Signal
    halvings: Signal
    erasing: Signal
    erased_row: Signal

    def __init__(self, plan: FormingPlan) -> None:
        super().__init__(
            {
                **dict.fromkeys(("remember", "back", "leap", "erasing"), In(1)),
                "new": In(struct(plan.record)),
                "random": In(16),
                "erased_row": In(range(plan.sweep_cycles)),
                "step": Out(struct(plan.record)),
                "at_newest": Out(1),
                "halvings": Out(3),
            }
        )
        self.plan, self.ram = plan, self.add_ram(plan.ram("experience"))
        self.counts = self.add_registers(plan.registers("counts"))

    def build(self, m: Module) -> None:
        controller, ram, (newest, age) = self.plan.controller, self.ram, self.counts.rows
        passed = [age[threshold.bit_length() - 1 :].any() for threshold in controller.halving_ages]
        m.d.comb += self.halvings.eq(registered(m, total([Const(0), *passed]), "halved"))
        reach = registered(m, Cat(age[bit:].any() for bit in range(len(newest))), "reach")
        position = Signal.like(newest, name="position", reset_less=True)
        m.d.comb += [ram.read.addr.eq(position), self.step.eq(ram.read.data)]
        m.d.comb += self.at_newest.eq(position == newest)

        following = Signal.like(position, name="next_row")
        m.d.sync += following.eq(newest + 1)
        with m.If(self.erasing):
            m.d.comb += [ram.write.addr.eq(self.erased_row), ram.write.en.eq(1)]
            m.d.sync += [newest.eq(0), age.eq(0)]
        with m.Else():
            m.d.comb += [ram.write.addr.eq(following), ram.write.data.eq(self.new)]
            m.d.comb += ram.write.en.eq(self.remember)
            with m.If(self.remember):  # The greatest age is a power of two.
                m.d.sync += [newest.eq(following), age.eq(age + ~age[-1])]

        with m.If(self.remember):
            m.d.sync += position.eq(following)
        with m.Elif(self.leap):
            m.d.sync += position.eq(newest - (self.random & reach))
        with m.Elif(self.back):
            m.d.sync += position.eq(position - 1)
