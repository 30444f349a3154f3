"""The zero-crossing encoder's blocks, joined."""

from amaranth import Cat, Module, Mux, Signal

from neurochip.chip_spec.encoder.crossings.plan import STEPS, CrossingsPlan
from neurochip.chip_spec.engine import TICK
from neurochip.rtl.core import Core
from neurochip.rtl.encoder.crossings.band_pass import BandPass
from neurochip.rtl.encoder.crossings.comparator import Comparator


class CrossingsCore(Core[CrossingsPlan]):
    """Turns PCM sound into a pulse at each zero crossing.

    It holds one sample at a time, and is ready for the next in the clock of the result. Nothing is
    learned, so `forget` does nothing.
    """

    def __init__(self, plan: CrossingsPlan) -> None:
        super().__init__(plan)
        self.band_pass = self.add("band_pass", BandPass(plan))
        self.comparator = self.add("comparator", Comparator(plan))
        self.gathered = self.add_registers(plan.registers("gathered"))
        self.phase = self.add_registers(plan.registers("phase"))[0]

    def build(self, m: Module) -> None:
        band_pass, comparator, word = self.band_pass, self.comparator, self.i.payload
        step = Signal(STEPS)
        busy = Signal()
        pausing = Signal(reset_less=True)
        sample = Signal.like(word.sample, name="sample", reset_less=True)
        m.d.comb += [self.i.ready.eq(~busy), self.idle.eq(~busy)]
        m.d.sync += step.eq(Cat(self.i.valid & ~busy, step))
        m.d.sync += [busy.eq(Mux(busy, ~step[-1], self.i.valid)), self.o.valid.eq(step[-1])]
        with m.If(~busy):
            m.d.sync += [sample.eq(word.sample), pausing.eq(word.pause | word.end)]

        m.d.comb += [band_pass.sample.eq(sample), comparator.signal.eq(band_pass.signal)]
        for block in band_pass, comparator:
            m.d.comb += [block.step.eq(step), block.clear.eq(step[-1] & pausing)]

        gathered, phase = Cat(self.gathered.rows), self.phase
        pulses = gathered | comparator.crossed
        tick = pausing | (phase == self.plan.encoder.tick_samples - 1)
        with m.If(step[-1]):
            m.d.sync += self.o.payload.pulses.eq(Mux(tick & ~pausing, pulses, 0))
            if TICK in self.plan.result:
                m.d.sync += self.o.payload[TICK].eq(tick)
                m.d.sync += [gathered.eq(Mux(tick, 0, pulses)), phase.eq(Mux(tick, 0, phase + 1))]
