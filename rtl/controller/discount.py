"""The discount over the steps of a hold."""

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.rtl.controller.sizes import Sizes


class Discount(wiring.Component):
    """`cycles` clocks later, `discounted` is `worth` as seen from `steps` steps before.

    A pipeline with one constant shift and one adder a stage.
    """

    _MustUse__silence = True
    worth: Signal
    steps: Signal
    discounted: Signal

    def __init__(self, sizes: Sizes) -> None:
        self._factors = sizes.controller.discount
        self.cycles = len(self._factors)
        ports = {"worth": In(sizes.weight), "steps": In(sizes.extra_steps)}
        super().__init__(ports | {"discounted": Out(sizes.weight)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        worth, steps = self.worth, self.steps
        for stage, (mask, sign, shift) in enumerate(self._factors):
            after = Signal(worth.shape(), name=f"worth_{stage}", reset_less=True)
            carried = Signal(steps.shape(), name=f"steps_{stage}", reset_less=True)
            m.d.sync += [after.eq(worth), carried.eq(steps)]
            with m.If((steps & mask).any()):
                part = worth.shift_right(shift)
                m.d.sync += after.eq(worth + part if sign > 0 else worth - part)
            worth, steps = after, carried
        m.d.comb += self.discounted.eq(worth)
        return m
