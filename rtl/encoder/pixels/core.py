"""The encoder for pictures."""

from amaranth import Cat, Module, Mux, Signal

from neurochip.chip_spec.encoder.pixels.plan import PixelsPlan
from neurochip.rtl.core import Core
from neurochip.rtl.encoder.pixels.planes import Planes
from neurochip.rtl.encoder.pixels.position import Position
from neurochip.rtl.lib.logic import registered


class PixelsCore(Core[PixelsPlan]):
    """Takes a pixel every clock, and gives its planes and those of the pixels above it.

    The stages are *take* (the brightness), *place* (count the position, read the column's line)
    and *compare* (the planes; they enter the line as it is written back). Two words in a row share
    a column only where the second starts a picture, and then what it reads is not used.
    """

    def __init__(self, plan: PixelsPlan) -> None:
        super().__init__(plan)
        self.position = self.add("position", Position(plan))
        self.planes = self.add("planes", Planes(plan))
        self.lines = self.add_ram(plan.ram("lines")) if plan.line.size else None

    def build(self, m: Module) -> None:
        plan, position, planes = self.plan, self.position, self.planes
        flying = Signal(plan.latency_cycles)
        m.d.sync += flying.eq(Cat(self.i.valid, flying))
        placing, comparing, done = flying
        m.d.comb += [
            self.i.ready.eq(1),
            self.o.valid.eq(done),
            self.idle.eq(~placing & ~comparing),
            position.step.eq(placing),
            position.end.eq(registered(m, self.i.payload.end, "taken_end")),
            planes.pixel.eq(self.i.payload.pixel),
            planes.step.eq(placing),
            planes.first_row.eq(position.first_row),
            planes.first_column.eq(position.first_column),
        ]

        older = plan.line["lines"].bits
        pulses = Signal(len(plan.pixels.pulses))
        m.d.comb += pulses.eq(planes.planes)
        if self.lines:
            read, write = self.lines.read, self.lines.write
            m.d.comb += [
                read.addr.eq(position.x),
                planes.above.eq(read.data[older:]),
                pulses[len(planes.planes) :].eq(Mux(position.first_row, 0, read.data[:older])),
                write.en.eq(comparing),
                write.addr.eq(registered(m, position.x, "compared_x")),
                write.data.eq(Cat(pulses[:older], planes.brightness)),
            ]

        m.d.comb += self.o.payload.pulses.eq(registered(m, pulses, "given_pulses"))
        if "part" in plan.result:
            m.d.comb += self.o.payload.part.eq(registered(m, position.part, "given_part"))
