"""A peripheral on a clock of its own."""

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    Module,
    Mux,
    ResetSignal,
    Signal,
    Value,
)
from amaranth.lib import stream, wiring
from amaranth.lib.cdc import FFSynchronizer
from amaranth.lib.fifo import AsyncFIFO

from neurochip.chip_spec.bus import STREAM_DEPTH
from neurochip.rtl.bus.peripheral import Peripheral

_RESET_STAGES = 4


class Crossing(wiring.Component):
    """The four streams of `peripheral`, through asynchronous FIFOs; `clock` runs the far side.

    The FIFOs are emptied only by a reset that lasts several clocks on both sides. So a reset is
    a handshake: the request stands until the far side has been in reset for a while, and the
    streams stay shut until it has come out again. One clock of reset is enough at any ratio.
    """

    i: stream.Interface
    o: stream.Interface
    request: stream.Interface
    response: stream.Interface

    def __init__(self, peripheral: Peripheral, clock: Value) -> None:
        self._peripheral, self._clock = peripheral, clock
        members = peripheral.signature.members
        super().__init__({name: members[name] for name in ("i", "o", "request", "response")})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.near = ClockDomain()
        m.domains.far = ClockDomain()
        m.d.comb += [ClockSignal("near").eq(ClockSignal()), ClockSignal("far").eq(self._clock)]
        m.submodules.far = DomainRenamer("far")(self._peripheral)

        far_reset = ResetSignal("far")
        asked = Signal(reset_less=True)
        lasted = Signal(_RESET_STAGES, reset_less=True)
        confirmed = Signal()
        shut = Signal(reset_less=True)
        m.submodules.ask = FFSynchronizer(asked, far_reset, o_domain="far")
        m.submodules.confirm = FFSynchronizer(lasted[-1], confirmed, stages=_RESET_STAGES)
        m.d.far += lasted.eq(Cat(far_reset, lasted))
        m.d.sync += asked.eq(Mux(confirmed, asked & ResetSignal(), asked | ResetSignal()))
        m.d.sync += shut.eq(ResetSignal() | asked | confirmed)
        m.d.comb += ResetSignal("near").eq(shut)

        live = ~(shut | ResetSignal())
        for name, member in self.signature.members.items():
            outer, inner = getattr(self, name), getattr(self._peripheral, name)
            sides = [(outer, "near", live), (inner, "far", ~far_reset)]
            depth = STREAM_DEPTH if name in ("i", "o") else 2
            if member.flow == wiring.Out:
                sides.reverse()
            m.submodules[f"{name}_fifo"] = _fifo(m, depth, *sides)
        return m


_Side = tuple[stream.Interface, str, Value]
"""A stream, its clock domain, and whether that is out of reset."""


def _fifo(m: Module, depth: int, writer: _Side, reader: _Side) -> AsyncFIFO:
    (source, w_domain, w_live), (sink, r_domain, r_live) = writer, reader
    width = len(Value.cast(source.payload))
    fifo = AsyncFIFO(width=width, depth=depth, w_domain=w_domain, r_domain=r_domain)
    m.d.comb += [
        fifo.w_data.eq(source.payload),
        fifo.w_en.eq(source.valid & w_live),
        source.ready.eq(fifo.w_rdy & w_live),
        sink.payload.eq(fifo.r_data),
        sink.valid.eq(fifo.r_rdy & r_live),
        fifo.r_en.eq(sink.ready & r_live),
    ]
    return fifo
