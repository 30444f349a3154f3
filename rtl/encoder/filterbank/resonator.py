"""One resonator's logic, which serves every band in turn."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Signal, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.encoder.filterbank.bands import (
    FRACTION_BITS,
    TUNING_SCALE_BITS,
    TUNING_TERMS,
)
from neurochip.chip_spec.encoder.filterbank.plan import FilterbankPlan
from neurochip.chip_spec.encoder.pcm import SAMPLE_BITS
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.table import looked_up


def of_band(m: Module, values: Sequence[int], band: Value, name: str) -> Signal:
    """A band's constant, a clock later."""
    found: Signal = registered(m, looked_up(values, band), name)
    return found


class Resonator(wiring.Component):
    """A mass on a spring, pushed by the sample: a band-pass filter in shifts and adds.

    Stages count from the clock in which `band` is named. Its row comes as `found` at stage 1 and
    as `held` at stage 3, where `moved` is the new row. At stage 4, `size` is the magnitude of its
    acceleration. It needs no reset.
    """

    sample: Signal
    band: Signal
    found: Any
    held: Any
    moved: Any
    size: Signal

    def __init__(self, plan: FilterbankPlan) -> None:
        self.plan, row = plan, struct(plan.resonator)
        ports = {"sample": In(signed(SAMPLE_BITS)), "band": In(range(len(plan.bands)))}
        ports |= {"found": In(row), "held": In(row), "moved": Out(row)}
        super().__init__(ports | {"size": Out(plan.acceleration_bits - 1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bands, bits = self.plan.bands, self.plan.acceleration_bits

        # Stage 2: the forces. Only the sum must fit, so each keeps just its low bits.
        scaled = self.found.position.shift_left(TUNING_SCALE_BITS)
        forces = [
            self._force(m, "friction", self.found.velocity, [(1, b.damping_shift) for b in bands])
        ]
        for term in range(TUNING_TERMS):
            terms = [band.tuning[term] if term < len(band.tuning) else (0, 0) for band in bands]
            forces.append(self._force(m, f"spring_{term}", scaled, terms))

        # Stage 3: the acceleration. A force that is taken away comes inverted, with a carry in.
        total = Signal(bits)
        m.d.comb += total.eq(self.sample.shift_left(FRACTION_BITS))
        running: Value = total
        for force in forces:
            running = (Cat(Const(1), running) + force)[1 : bits + 1]
        acceleration = registered(m, running.as_signed(), "acceleration")

        moved, held = self.moved, self.held
        velocity = (held.velocity + acceleration)[: len(held.velocity)].as_signed()
        m.d.comb += [moved.velocity.eq(velocity), moved.position.eq(held.position + velocity)]
        size = acceleration[:-1] ^ acceleration[-1].replicate(bits - 1)
        m.d.comb += self.size.eq(registered(m, size, "magnitude"))
        return m

    def _force(self, m: Module, name: str, value: Value, terms: list[tuple[int, int]]) -> Value:
        """Minus each band's term of `value`, above a bit that is still to be added."""
        bits = self.plan.acceleration_bits
        least = min((shift for sign, shift in terms if sign), default=0)
        shifts = [shift - least if sign else 0 for sign, shift in terms]
        shift = of_band(m, shifts, self.band, f"{name}_shift")
        used = of_band(m, [sign != 0 for sign, _ in terms], self.band, f"{name}_used")
        pulls = of_band(m, [sign > 0 for sign, _ in terms], self.band, f"{name}_pulls")
        shifted = Signal(bits, name=f"{name}_shifted")
        m.d.comb += shifted.eq(value.shift_right(least) >> shift)
        force = shifted & used.replicate(bits) ^ pulls.replicate(bits)
        found: Value = registered(m, Cat(pulls, force), name)
        return found
