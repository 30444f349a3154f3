"""From the pins of an I2S or a PDM microphone to 16-bit samples.

The board makes the microphone's clock, and the chip's encoder gets samples at its own rate. A
high-pass filter near 10 Hz removes the offset, and the first 256 ms are thrown away.

I2S has 64 clocks a sample. Data is read just before the clock rises, from one clock after `select`
changes.

PDM is clocked at about 2 MHz. A third-order CIC filter decimates, and the taps -1/4, 3/2, -1/4
follow. By calculation they are flat within 1 dB up to 3/8 of the sample rate, and 3.5 dB down at
0.45. Sound just above half the sample rate aliases. The gain is within 3 dB of unity, depending on
the clock.
"""

import math

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.board_plan import I2S_FRAME_BITS, SETTLE_MS, BoardPlan, Timing
from neurochip.chip_spec.encoder.pcm import FULL_SCALE, SAMPLE_BITS
from neurochip.chip_spec.words import levels
from neurochip.rtl.lib.logic import delayed, registered

_SYNC_CLOCKS = 2
"""How old `data` is, after its synchroniser."""
_CIC_ORDER = 3


def samples(bits: int = SAMPLE_BITS) -> wiring.Signature:
    return stream.Signature(signed(bits), always_ready=True)


class _Receiver(wiring.Component):
    """Clocks a microphone. `data` comes through a synchroniser. A sample's low bits are the `gain`:
    what is full scale for the microphone is `FULL_SCALE` times that at `o`."""

    data: Signal
    clock: Signal
    select: Signal
    o: stream.Interface

    def __init__(self, plan: BoardPlan, timing: Timing, headroom: int) -> None:
        assert plan.microphone
        self._timing, self._right = timing, plan.microphone.channel == "right"
        self._sample_bits = SAMPLE_BITS + levels(plan.microphone.gain)
        pins = {"data": In(1), "clock": Out(1), "select": Out(1)}
        super().__init__(pins | {"o": Out(samples(self._sample_bits + headroom))})

    def _edges(self, m: Module) -> tuple[Value, Value]:
        """Whether `clock` is about to rise, and to fall."""
        divider = self._timing.divider
        phase = Signal(range(divider), name="phase")
        m.d.sync += phase.eq(Mux(phase == divider - 1, 0, phase + 1))
        m.d.sync += self.clock.eq(phase >= divider // 2)
        return phase == divider // 2, (phase == 0) & self.clock


class I2sReceiver(_Receiver):
    """Reads one channel of an I2S microphone, with 32 clocks to each.

    `select` changes as `clock` falls, and is low for the left channel. The top bit comes a clock
    after that, and each bit is read just before `clock` rises.
    """

    def __init__(self, plan: BoardPlan, timing: Timing) -> None:
        super().__init__(plan, timing, headroom=0)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rising, falling = self._edges(m)
        slot = Signal(range(I2S_FRAME_BITS), name="slot")
        with m.If(falling):
            m.d.sync += slot.eq(slot + 1)
        m.d.comb += self.select.eq(slot[-1])

        lowest = slot == self._right * I2S_FRAME_BITS // 2 + self._sample_bits
        with m.If(delayed(m, rising, _SYNC_CLOCKS, "reading", reset=True)):
            m.d.sync += self.o.payload.eq(Cat(self.data, self.o.payload))
        m.d.sync += self.o.valid.eq(delayed(m, rising & lowest, _SYNC_CLOCKS, "whole", reset=True))
        return m


class PdmReceiver(_Receiver):
    """Decimates a PDM microphone's bits with a CIC filter, and lifts the treble that this loses.

    The left channel is read just before `clock` rises, and the right just before it falls. The
    filter's gain is undone by the nearest power of two.
    """

    def __init__(self, plan: BoardPlan, timing: Timing) -> None:
        super().__init__(plan, timing, headroom=3)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        decimation = self._timing.decimation
        gain = decimation**_CIC_ORDER
        shape = signed(gain.bit_length() + 1)
        edge = self._edges(m)[self._right]
        reading = delayed(m, edge, _SYNC_CLOCKS, "reading", reset=True)

        # The sums wrap, and the differences undo that.
        value: Value = Cat(1, ~self.data).as_signed()
        for order in range(_CIC_ORDER):
            total = Signal(shape, name=f"integrator{order}")
            with m.If(reading):
                m.d.sync += total.eq(total + value)
            value = total
        count = Signal(range(decimation), name="count")
        due = reading & (count == decimation - 1)
        with m.If(reading):
            m.d.sync += count.eq(Mux(due, 0, count + 1))

        # One subtractor serves every comb, as their memories go round.
        steps = Signal(_CIC_ORDER + 1, name="steps")
        combed = Signal(shape, name="combed")
        memories = [Signal(shape, name=f"comb{order}") for order in range(_CIC_ORDER)]
        m.d.sync += steps.eq(Cat(due, steps))
        with m.If(due):
            m.d.sync += combed.eq(value)
        with m.Elif(steps[:-1].any()):
            m.d.sync += combed.eq(combed - memories[0])
            m.d.sync += Cat(memories).eq(Cat(*memories[1:], combed))

        # The taps -1/4, 3/2, -1/4.
        scaled = combed.shift_left(self._sample_bits - 1 - round(math.log2(gain)))
        last = Signal(scaled.shape(), name="last")
        rise = Signal(signed(len(scaled) + 1), name="rise")
        with m.If(steps[-1]):
            m.d.sync += [last.eq(scaled), rise.eq(scaled - last)]
            m.d.sync += self.o.payload.eq(last + ((rise - (scaled - last)) >> 2))
        m.d.sync += self.o.valid.eq(steps[-1])
        return m


class Microphone(wiring.Component):
    """A microphone's samples, less their offset and held to 16 bits.

    `settled` rises once it has had time to wake.
    """

    data: Signal
    clock: Signal
    select: Signal
    settled: Signal
    o: stream.Interface

    def __init__(self, plan: BoardPlan, timing: Timing) -> None:
        self._plan, self._timing = plan, timing
        flags = dict.fromkeys(("clock", "select", "settled"), Out(1))
        super().__init__({"data": In(1), "o": Out(samples())} | flags)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan = self._plan
        assert plan.microphone
        kind = I2sReceiver if plan.microphone.type == "i2s" else PdmReceiver
        m.submodules.receiver = receiver = kind(plan, self._timing)
        m.d.comb += [self.clock.eq(receiver.clock), self.select.eq(receiver.select)]
        m.d.comb += receiver.data.eq(self.data)

        # A high-pass filter with a time constant of about 16 ms, so a corner near 10 Hz.
        raw, shift = receiver.o.payload, levels(plan.samples(16))
        offset = Signal(signed(len(raw) + shift), name="offset")
        centred = registered(m, raw - offset.shift_right(shift), "centred")
        fresh = registered(m, receiver.o.valid, "fresh", reset=True)
        top = centred[SAMPLE_BITS - 1 :]
        limit = Mux(centred[-1], Const(-FULL_SCALE), Const(FULL_SCALE - 1))
        m.d.sync += self.o.valid.eq(fresh)
        age = Signal(range(plan.samples(SETTLE_MS) + 1), name="age")
        with m.If(fresh):
            m.d.sync += offset.eq(offset + centred)
            m.d.sync += self.o.payload.eq(Mux(top.all() | ~top.any(), centred, limit))
            m.d.sync += age.eq(age + 1)
        with m.If(age == plan.samples(SETTLE_MS)):
            m.d.sync += self.settled.eq(1)
        return m
