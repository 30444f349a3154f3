"""The discount over the steps of a hold."""

from amaranth import Module, Signal, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.controller.plan import ControllerPlan


def discount_port(plan: ControllerPlan) -> wiring.Signature:
    """A user's side of `Discount`."""
    weight = signed(plan.weight_bits)
    return wiring.Signature(
        {"worth": Out(weight), "steps": Out(plan.controller.step_bits), "discounted": In(weight)}
    )


class Discount(wiring.Component):
    """Discounts a worth over a number of steps, with one constant shift and one adder a stage.

    It takes a `worth` and its `steps` in every clock. `plan.discount_cycles` clocks later,
    `discounted` is that worth as seen from so many steps before. It has no reset.
    """

    worth: Signal
    steps: Signal
    discounted: Signal

    def __init__(self, plan: ControllerPlan) -> None:
        self.plan = plan
        super().__init__(discount_port(plan).flip())

    def elaborate(self, platform: object) -> Module:
        m = Module()
        worth, steps = self.worth, self.steps
        for stage, (mask, sign, shift) in enumerate(self.plan.controller.discount):
            after = Signal(worth.shape(), name=f"worth_{stage}", reset_less=True)
            carried = Signal(steps.shape(), name=f"steps_{stage}", reset_less=True)
            m.d.sync += [after.eq(worth), carried.eq(steps)]
            with m.If((steps & mask).any()):
                part = worth.shift_right(shift)
                m.d.sync += after.eq(worth + part if sign > 0 else worth - part)
            worth, steps = after, carried
        m.d.comb += self.discounted.eq(worth)
        return m
