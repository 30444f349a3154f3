"""Where a pixel lies in its picture."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.pixels.plan import PixelsPlan
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.logic import registered, select


class Position(Block):
    """Counts the columns and rows of a picture, and looks up each pixel's region.

    `x` is the column of the pixel that `step` marks. A clock later `first_row` and `first_column`
    tell of that pixel, and so does `part`. A reset, or a step with `end`, starts a new picture.
    """

    step: Signal
    end: Signal
    x: Signal
    first_row: Signal
    first_column: Signal
    part: Signal

    def __init__(self, plan: PixelsPlan) -> None:
        store = plan.registers("position")
        super().__init__(
            dict.fromkeys(["step", "end"], In(1))
            | dict.fromkeys(["first_row", "first_column"], Out(1))
            | {"x": Out(store.widths[1]), "part": Out(plan.pixels.parts.bit_length())}
        )
        self.pixels, self.position = plan.pixels, self.add_registers(store)

    def build(self, m: Module) -> None:
        pixels, (y, x) = self.pixels, self.position.rows
        with m.If(self.step):
            m.d.sync += x.eq(x + 1)
            with m.If(self.end):
                m.d.sync += Cat(y, x).eq(0)
            with m.Elif(x == pixels.width - 1):
                m.d.sync += [x.eq(0), y.eq(Mux(y == pixels.height - 1, 0, y + 1))]

        down = registered(m, self._region(0, y, pixels.height, pixels.regions[1]), "row_region")
        across = registered(m, self._region(1, x, pixels.width, 1), "column_region")
        m.d.comb += [
            self.x.eq(x),
            self.first_row.eq(registered(m, y == 0, "at_top")),
            self.first_column.eq(registered(m, x == 0, "at_left")),
            self.part.eq(Mux(down[-1] & across[-1], down[:-1] + across[:-1], pixels.parts)),
        ]

    def _region(self, axis: int, position: Signal, length: int, scale: int) -> Value:
        """A table of the region times `scale`, under a bit for "the window is inside"."""
        bits = len(self.part)
        regions = (self.pixels.region(axis, place) for place in range(length))
        table = [0 if region is None else region * scale | 1 << bits for region in regions]
        return select((Const(entry, bits + 1) for entry in table), position)
