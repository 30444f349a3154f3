"""Finds where a spoken word starts and ends.

The gate stands only before a classifier; other chips hear every sample. The sound is *loud* while
its mean size over 16 ms, less the rumble below about 300 Hz, is above `level` plus twice that of
the noise. A new steady noise, such as a fan, is one false word and is then ignored.

A word runs from `margin_ms` before the first loud moment to `margin_ms` after the last, and the
answer comes about `hang_ms` after it. Samples wait in a RAM until it is known which they are. That
RAM holds `hang_ms` and two frames of samples, rounded up to a power of two.
"""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.board_plan import BoardPlan
from neurochip.chip_spec.encoder.pcm import SAMPLE_BITS
from neurochip.chip_spec.stores import RamStore
from neurochip.chip_spec.words import levels
from neurochip.rtl.board.microphone import samples
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.storage import Ram

SOUND = data.StructLayout({"sample": SAMPLE_BITS, "pause": 1, "end": 1})
_RUMBLE_MS, _SMOOTHING_MS = 0.5, 16
_CREEP_BITS = 7


class Loudness(wiring.Component):
    """Says when the sound's mean size is over `level` plus twice that of the noise.

    The noise is the quietest that the sound has lately been. The threshold drops to that at once,
    and otherwise creeps up, doubling in about 1.4 s, so a new steady noise ends by being ignored.
    Rumble, whose size wanders too much for that, is taken out first.
    """

    i: stream.Interface
    settled: Signal
    loud: Signal

    def __init__(self, plan: BoardPlan) -> None:
        self._plan = plan
        super().__init__({"i": In(samples()), "settled": In(1), "loud": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        assert self._plan.microphone
        slow, shift = (levels(self._plan.samples(ms)) for ms in (_RUMBLE_MS, _SMOOTHING_MS))
        rumble = Signal(signed(SAMPLE_BITS + slow), name="rumble")
        rest = self.i.payload - rumble.shift_right(slow)
        size = Signal(SAMPLE_BITS, name="size")
        mean = Signal(len(size) + shift, name="mean")
        wanted = (mean << 1) + (self._plan.microphone.level << shift)
        threshold = Signal(len(mean) + 2, name="threshold")
        count = Signal(max(1, shift), name="count")
        quieter = registered(m, wanted <= threshold, "quieter")
        with m.If(self.i.valid):
            m.d.sync += [rumble.eq(rumble + rest), size.eq(Mux(rest[-1], ~rest, rest))]
            m.d.sync += [mean.eq(mean + size - (mean >> shift)), count.eq(count + 1)]
            with m.If(count == 0):
                crept = threshold + (threshold >> _CREEP_BITS) + 1
                m.d.sync += threshold.eq(Mux(quieter | ~self.settled, wanted, crept))
        m.d.sync += self.loud.eq(self.settled & (mean > threshold))
        return m


class Gate(wiring.Component):
    """Cuts each word out of the sound, with a margin either side, and closes it as an example.

    Samples wait in a ring. Those after the margin go on only if it gets `loud` again within the
    hang time. So the core hears the gaps inside a word, and not the silence that ends it.
    `hold` drops the word under way.
    """

    i: stream.Interface
    loud: Signal
    hold: Signal
    o: stream.Interface
    listening: Signal

    def __init__(self, plan: BoardPlan) -> None:
        self._plan = plan
        streams = {"i": In(samples()), "o": Out(stream.Signature(SOUND))}
        super().__init__(streams | {"loud": In(1), "hold": In(1), "listening": Out(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        plan, out = self._plan, self.o.payload
        assert plan.microphone
        margin, hang = map(plan.samples, (plan.microphone.margin_ms, plan.microphone.hang_ms))
        m.submodules.ring = ring = Ram(RamStore("ring", SAMPLE_BITS, plan.ring_depth))
        newest = Signal(range(plan.ring_depth), name="newest")
        oldest = Signal.like(newest, name="oldest")
        limit = Signal.like(newest, name="limit")
        m.d.comb += [ring.write.addr.eq(newest), ring.write.data.eq(self.i.payload)]
        m.d.comb += [ring.write.en.eq(self.i.valid), ring.read.addr.eq(oldest)]
        m.d.comb += out.sample.eq(ring.read.data)
        with m.If(self.i.valid):
            m.d.sync += newest.eq(newest + 1)

        quiet = Signal(range(hang + 1), name="quiet")
        pauses = Signal(range(max(plan.tail, 2)), name="pauses")
        fetched, taken = Signal(name="fetched"), self.o.valid & self.o.ready
        m.d.sync += fetched.eq(0)
        with m.FSM() as fsm:
            with m.State("closed"):
                m.d.sync += [oldest.eq(newest - margin), limit.eq(newest), quiet.eq(0)]
                m.d.sync += pauses.eq(0)
                with m.If(self.loud & ~self.hold):
                    m.next = "open"
            with m.State("open"):
                m.d.sync += fetched.eq((oldest != limit) & ~taken)
                m.d.comb += self.o.valid.eq(fetched)
                with m.If(taken):
                    m.d.sync += oldest.eq(oldest + 1)
                with m.If(quiet < margin):
                    m.d.sync += limit.eq(newest)
                with m.If(self.i.valid & (quiet != hang)):
                    m.d.sync += quiet.eq(Mux(self.loud, 0, quiet + 1))
                with m.If(self.hold):
                    m.next = "closed"
                with m.Elif((quiet == hang) & (oldest == limit)):
                    m.next = "closing"
            with m.State("closing"):
                m.d.comb += [self.o.valid.eq(1), out.pause.eq(1)]
                m.d.comb += out.end.eq(pauses == max(plan.tail, 1) - 1)
                with m.If(taken):
                    m.d.sync += pauses.eq(pauses + 1)
                with m.If(self.hold | taken & out.end):
                    m.next = "closed"
        m.d.comb += self.listening.eq(~fsm.ongoing("closed"))
        return m
