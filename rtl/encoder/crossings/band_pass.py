"""The filters before the comparator."""

from amaranth import Module, Signal, Value, signed
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.crossings.plan import STEPS, CrossingsPlan
from neurochip.chip_spec.encoder.pcm import SAMPLE_BITS
from neurochip.rtl.encoder.crossings.constants import plus
from neurochip.rtl.lib.block import Block


class BandPass(Block):
    """A high-pass and two low-pass state-variable filters, in shifts and adds.

    `step` has one bit high in each of a sample's clocks, through which `sample` must hold.
    `signal` is right from step 2 until the next sample. `clear` returns the filters to rest.
    """

    sample: Signal
    step: Signal
    clear: Signal
    signal: Signal

    def __init__(self, plan: CrossingsPlan) -> None:
        self.encoder = encoder = plan.encoder
        super().__init__(
            {
                "sample": In(signed(SAMPLE_BITS)),
                "step": In(STEPS),
                "clear": In(1),
                "signal": Out(signed(encoder.signal_bits)),
            }
        )
        self.filters = self.add_registers(plan.registers("filters"))

    def build(self, m: Module) -> None:
        encoder = self.encoder
        signal: Value = self.sample.shift_left(encoder.fraction_bits)
        # A section's `low` does not depend on its input, so all move at step 0. Only the first
        # low-pass section has to wait for a `high`, which is the high-pass output.
        for section, (tuning, damping) in enumerate(encoder.corners):
            low, band = (self.filters[2 * section + k].as_signed() for k in range(2))
            high = Signal(signed(encoder.filter_bits), name=f"high_{section}", reset_less=True)
            with m.If(self.step[0]):
                m.d.sync += low.eq(plus(low, tuning, band))
            with m.If(self.step[2 if section == 1 else 1]):
                m.d.sync += high.eq(signal - plus(low, damping, band))
            with m.If(self.step[3]):
                m.d.sync += band.eq(plus(band, tuning, high))
            signal = low if section else high
        m.d.comb += self.signal.eq(signal.shift_right(encoder.fraction_bits))
        with m.If(self.clear):
            m.d.sync += [row.eq(0) for row in self.filters.rows]
