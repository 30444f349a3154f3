"""Zero crossings, with hysteresis."""

from amaranth import Cat, Const, Module, Signal, signed
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.crossings.plan import STEPS, CrossingsPlan
from neurochip.rtl.encoder.crossings.constants import plus
from neurochip.rtl.lib.block import Block
from neurochip.rtl.lib.logic import registered


class Comparator(Block):
    """Finds the zero crossings of `signal` that follow a swing beyond a share of its envelope.

    `signal` must hold from step 2 of `step`. In the last step, `crossed` has a bit for a rising
    crossing and one for a falling one. `clear` returns it to rest.
    """

    signal: Signal
    step: Signal
    clear: Signal
    crossed: Signal

    def __init__(self, plan: CrossingsPlan) -> None:
        self.encoder = plan.encoder
        ports = {"signal": In(signed(plan.encoder.signal_bits)), "step": In(STEPS)}
        super().__init__(ports | {"clear": In(1), "crossed": Out(2)})
        self.envelope = self.add_registers(plan.registers("envelope"))[0]
        self.armed = self.add_registers(plan.registers("armed"))

    def build(self, m: Module) -> None:
        encoder, envelope, armed = self.encoder, self.envelope, Cat(self.armed.rows)
        below, mean = self.signal[-1], envelope[encoder.envelope_shift :]
        size = registered(m, self.signal[:-1] ^ below.replicate(len(self.signal) - 1), "size")
        with m.If(self.step[3]):
            m.d.sync += envelope.eq(envelope + size - mean)
        share = plus(Const(0), encoder.threshold_share, mean)[: len(mean)]
        threshold = registered(m, share, "threshold")

        m.d.comb += self.crossed.eq(armed & Cat(~below, below))
        with m.If(self.step[-1] & (size > threshold) & (size > encoder.least_threshold)):
            m.d.sync += armed.eq(Cat(below, ~below))
        with m.Elif(self.step[-1] & self.crossed.any()):
            m.d.sync += armed.eq(0)
        with m.If(self.clear):
            m.d.sync += [envelope.eq(0), armed.eq(0)]
