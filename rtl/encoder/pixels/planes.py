"""The comparisons that are made at every pixel."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.pixels.plan import PixelsPlan
from neurochip.chip_spec.encoder.pixels.spec import PIXEL_BITS
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.logic import registered


class Planes(Block):
    """Compares a pixel with the levels, with its neighbours, and its colours with each other.

    `step` comes a clock after `pixel`. A clock after that, give the brightness `above` it and its
    `first_row` and `first_column`, and read its `planes` and `brightness`. It needs no reset.
    """

    pixel: Signal
    step: Signal
    above: Signal
    first_row: Signal
    first_column: Signal
    planes: Signal
    brightness: Signal

    def __init__(self, plan: PixelsPlan) -> None:
        super().__init__(
            dict.fromkeys(["step", "first_row", "first_column"], In(1))
            | {"pixel": In(plan.word["pixel"].bits), "above": In(PIXEL_BITS)}
            | {"planes": Out(len(plan.pixels.planes)), "brightness": Out(PIXEL_BITS)}
        )
        self.pixels, self.left = plan.pixels, self.add_registers(plan.registers("left"))

    def build(self, m: Module) -> None:
        pixels, left = self.pixels, self.left[0]
        light: Any = self.pixel
        tints: list[Value] = []
        if (tint := pixels.tint) is not None:
            red, green, blue = (self.pixel.word_select(k, PIXEL_BITS) for k in range(3))
            light = (red + blue + (green << 1))[2 : 2 + PIXEL_BITS]
            for name, other in {"red": red, "blue": blue}.items():
                excess = registered(m, other - green, f"{name}_less_green")
                tints += [excess > tint, excess < -tint]
        light = registered(m, light, "taken_brightness")

        planes = [registered(m, Cat(light > level for level in pixels.levels), "levels")]
        if (edge := pixels.edge) is not None:
            with m.If(self.step):
                m.d.sync += left.eq(light)
            # The bounds are made a clock ahead, so only a comparison follows the RAM.
            low, high = registered(m, light - edge, "low"), registered(m, light + edge, "high")
            before = registered(m, left, "left_brightness")
            for neighbour, missing in (before, self.first_column), (self.above, self.first_row):
                planes += [(neighbour < low) & ~missing, (neighbour > high) & ~missing]
            m.d.comb += self.brightness.eq(registered(m, light, "compared_brightness"))
        m.d.comb += self.planes.eq(Cat(planes, registered(m, Cat(tints), "tints")))
