"""The state's quality, and the order in which its images are weighed."""

from typing import Any

from amaranth import Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.plan import ControllerPlan
from neurochip.chip_spec.controller.spec import FRACTION_BITS
from neurochip.rtl.controller.arithmetic import look_up
from neurochip.rtl.lib.layouts import shape_of
from neurochip.rtl.lib.logic import registered, select
from neurochip.rtl.lib.storage import read_port


class Survey(wiring.Component):
    """Reads the weights of the recognised images, for their mean and for the heaviest.

    `done` pulses `plan.survey_cycles` after `start`, and the results hold until the next. Hold the
    inputs steady meanwhile. Reset abandons a survey.

    Ports
    -----
    images, count, skip
        The list, and a bit for each slot that is out of the running for `heaviest`.
    weights, reading
        The port to the weights, and whether it is in use.
    mean, heaviest
        The mean learned weight, and the first slot with the largest absolute weight, learned and
        innate together.
    """

    start: Signal
    images: Any
    count: Signal
    skip: Signal
    weights: Any
    reading: Signal
    done: Signal
    mean: Signal
    heaviest: Signal

    def __init__(self, plan: ControllerPlan) -> None:
        self.plan = plan
        super().__init__(
            {
                "start": In(1),
                "images": In(shape_of(plan.result["images"])),
                "count": In(plan.count_bits),
                "skip": In(plan.slots),
                "weights": Out(read_port(plan.ram("weights"))),
                "reading": Out(1),
                "done": Out(1),
                "mean": Out(signed(plan.weight_bits)),
                "heaviest": Out(plan.count_bits),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, slot = self.plan, Signal(self.plan.count_bits, name="slot")
        m.d.comb += self.weights.addr.eq(select(self.images, slot))
        with m.If(self.start):
            m.d.sync += [self.reading.eq(1), slot.eq(0)]
        with m.Elif(self.reading):
            m.d.sync += [self.reading.eq(slot != plan.slots - 1), slot.eq(slot + 1)]

        arrived = registered(m, self.reading, "arrived", reset=True)
        learned = self.weights.data.as_signed()
        total = Signal(signed(plan.total_bits))
        m.d.sync += self.done.eq(arrived & ~self.reading)
        m.d.comb += self.mean.eq(total.shift_right(plan.slot_bits))
        with m.If(self.start):
            m.d.sync += total.eq(0)
        with m.Elif(arrived):
            m.d.sync += total.eq(total + learned)
        if plan.slots == 1:
            return m

        its_slot = registered(m, slot, "arrived_slot")
        innate = look_up(m, plan.innate, select(self.images, its_slot), 0, "innate_weight")
        weight = abs(innate.shift_left(FRACTION_BITS) + learned)
        most = Signal(plan.weight_bits + 1, reset_less=True)
        any_yet = Signal()
        eligible = arrived & (its_slot < self.count) & ~self.skip.bit_select(its_slot, 1)
        with m.If(self.start):
            m.d.sync += any_yet.eq(0)
        with m.Elif(eligible & (~any_yet | (weight > most))):
            m.d.sync += [most.eq(weight), self.heaviest.eq(its_slot), any_yet.eq(1)]
        return m
