"""The filter-bank encoder's blocks, joined."""

from amaranth import Cat, Module, Mux, Signal

from neurochip.chip_spec.encoder.filterbank.plan import WRITE, FilterbankPlan
from neurochip.chip_spec.engine import TICK
from neurochip.rtl.core import Core
from neurochip.rtl.encoder.filterbank.contrasts import Contrasts
from neurochip.rtl.encoder.filterbank.envelope import Envelope
from neurochip.rtl.encoder.filterbank.resonator import Resonator
from neurochip.rtl.encoder.filterbank.sequencer import Sequencer
from neurochip.rtl.lib.logic import delayed, registered


class FilterbankCore(Core[FilterbankPlan]):
    """Turns PCM sound into pulses that give the shape of its spectrum, a tick for each frame.

    It holds one sample at a time, for two clocks a band, and is ready for the next in the clock of
    the result. Reset takes as long as a sample. Nothing is learned, so `forget` does nothing.

    A band's resonator and its envelope are neighbouring rows of one RAM, which halves its width.
    Both blocks see every row, and the result of the one that it belongs to is written back.
    """

    def __init__(self, plan: FilterbankPlan) -> None:
        super().__init__(plan)
        self.ram = self.add_ram(plan.ram("bands"))
        self.sequencer = self.add("sequencer", Sequencer(plan))
        self.resonator = self.add("resonator", Resonator(plan))
        self.envelope = self.add("envelope", Envelope(plan))
        self.contrasts = self.add("contrasts", Contrasts(plan))

    def build(self, m: Module) -> None:
        sequencer, resonator, envelope = self.sequencer, self.resonator, self.envelope
        ram, contrasts, word = self.ram, self.contrasts, self.i.payload
        m.d.comb += [sequencer.start.eq(self.i.valid), sequencer.pause.eq(word.pause | word.end)]
        m.d.comb += [self.i.ready.eq(sequencer.ready), self.idle.eq(sequencer.ready)]
        sample = Signal.like(word.sample, name="sample", reset_less=True)
        with m.If(sequencer.ready):
            m.d.sync += sample.eq(word.sample)

        row = registered(m, sequencer.row, "row_found")
        m.d.comb += [ram.read.addr.eq(sequencer.row), resonator.band.eq(sequencer.row[1:])]
        m.d.comb += [resonator.sample.eq(sample), envelope.band.eq(row[1:])]
        m.d.comb += [envelope.size.eq(resonator.size), envelope.closing.eq(sequencer.closing)]
        held = delayed(m, ram.read.data, WRITE - 1, "held")
        for block in resonator, envelope:
            m.d.comb += [block.found.eq(ram.read.data), block.held.eq(held)]

        row = delayed(m, row, WRITE - 1, "row")
        writing = delayed(m, sequencer.visiting, WRITE, "writing", reset=True)
        moved = Mux(row[0], envelope.moved.as_value(), resonator.moved.as_value())
        m.d.comb += [ram.write.addr.eq(row), ram.write.en.eq(writing)]
        m.d.comb += ram.write.data.eq(Mux(sequencer.clearing, 0, moved))

        m.d.comb += [
            contrasts.levels.eq(Cat(envelope.level, envelope.held.past)),
            contrasts.take.eq(writing & row[0]),
            contrasts.clear.eq(~sequencer.closing),
            self.o.valid.eq(sequencer.done),
            self.o.payload.pulses.eq(contrasts.pulses),
            self.o.payload[TICK].eq(sequencer.closing | sequencer.clearing),
        ]
