"""The sensors."""

from amaranth import Module, Mux, Signal, Value

from neurochip.chip_spec.encoder.sensors.plan import SensorsPlan
from neurochip.rtl.core import Core
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.table import looked_up


class SensorsCore(Core[SensorsPlan]):
    """Finds the level of each measurement, by successive approximation among its edges.

    It holds one word at a time and answers after a fixed number of clocks. The edges are logic. It
    learns nothing, so `learn` and `forget` leave it as it is.
    """

    def build(self, m: Module) -> None:
        plan, table = self.plan, self.plan.table
        busy = Signal()
        left = Signal(range(plan.latency_cycles + 1))
        word = Signal.like(self.i.payload.samples, name="samples", reset_less=True)
        m.d.comb += [self.i.ready.eq(~busy), self.idle.eq(~busy)]
        m.d.comb += self.o.valid.eq(busy & (left == 0))
        with m.If(~busy):
            m.d.sync += [busy.eq(self.i.valid), left.eq(plan.latency_cycles - 1)]
            m.d.sync += word.eq(self.i.payload.samples)
        with m.Elif(left == 0):
            m.d.sync += busy.eq(0)
        with m.Else():
            m.d.sync += left.eq(left - 1)

        # The bit of the level that is on trial: its edge is fetched, then compared.
        trial = Signal(max(plan.search_bits, 1), reset_less=True)
        comparing = left[0]
        with m.If(~busy):
            m.d.sync += trial.eq(1 << len(trial) - 1)
        with m.Elif(comparing):
            m.d.sync += trial.eq(trial >> 1)

        def search(index: int, sample: Value, thresholds: list[int]) -> Value:
            level = Signal(len(trial), name=f"level_{index}", reset_less=True)
            beyond = [1 << table.sample_bits] * ((1 << len(trial)) - 1 - len(thresholds))
            edge = looked_up([0, *thresholds, *beyond], level | trial)
            edge = registered(m, edge, f"edge_{index}")
            with m.If(~busy):
                m.d.sync += level.eq(0)
            with m.Elif(comparing & (sample >= edge)):
                m.d.sync += level.eq(level | trial)
            return level

        for index, thresholds in enumerate(table.thresholds):
            sample, top = word[index], table.sensors[index].levels - 1
            if thresholds:
                sample = search(index, sample, thresholds)
            elif top < (1 << table.sample_bits) - 1:
                sample = Mux(sample > top, top, sample)
            m.d.comb += self.o.payload.levels[index].eq(sample)
