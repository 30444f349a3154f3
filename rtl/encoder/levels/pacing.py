"""Which words are ticks, and the part of the example that each falls in."""

from amaranth import Module, Mux, Signal
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.levels.plan import LevelsPlan
from neurochip.rtl.lib.block import Block


class Pacing(Block):
    """Counts the samples between ticks, and the ticks in each span of an example.

    Its outputs describe the word that is offered in the same clock.

    Ports
    -----
    valid, quiet, end
        A word is taken, and its flags.
    started
        The example has had a sample before this word.
    tick, part
        The word is a tick, and its part.
    """

    valid: Signal
    quiet: Signal
    end: Signal
    started: Signal
    tick: Signal
    part: Signal

    def __init__(self, plan: LevelsPlan) -> None:
        self.table = plan.table
        flags = {"valid": In(1), "quiet": In(1), "end": In(1), "started": Out(1), "tick": Out(1)}
        super().__init__(flags | {"part": Out(self.table.parts.bit_length())})
        self.place = self.add_registers(plan.registers("place"))

    def build(self, m: Module) -> None:
        table, (started, phase, age, part) = self.table, self.place.rows
        due = phase == 0 if table.every > 1 else 1
        m.d.comb += [self.started.eq(started), self.tick.eq(self.quiet | self.end | due)]

        with m.If(self.valid & ~self.quiet):
            m.d.sync += started.eq(1)
            if table.every > 1:
                m.d.sync += phase.eq(Mux(phase == table.every - 1, 0, phase + 1))

        if table.parts > 1 and table.span:
            m.d.comb += self.part.eq(part)
            with m.If(self.valid & self.tick & (part != table.parts - 1)):
                full = age == table.span - 1 if table.span > 1 else 1
                m.d.sync += part.eq(part + full)
                if table.span > 1:
                    m.d.sync += age.eq(Mux(full, 0, age + 1))

        with m.If(self.valid & self.end):
            m.d.sync += [row.eq(0) for row in self.place.rows if len(row)]
