"""The Wishbone wrapper: the one place with Wishbone's names."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.registers import INDEX_BITS
from neurochip.rtl.bus.peripheral import REQUEST, RESPONSE, register_index
from neurochip.rtl.bus.wrapper import IRQ_NOTE, Wrapper, core_clock
from neurochip.rtl.cores import CoreChain

SIGNATURE = wiring.Signature(
    {
        **{"adr": Out(INDEX_BITS), "dat_w": Out(32), "dat_r": In(32), "sel": Out(4)},
        **{"cyc": Out(1), "stb": Out(1), "we": Out(1), "ack": In(1), "err": In(1)},
    }
)
NOTES = {
    "wb_clk": "Clock of the bus",
    "wb_rst": "Synchronous reset, active high; drops words in flight, keeps what was learned",
    "core_clk": "The core's own clock, unrelated to wb_clk; it must keep running",
    "wb_adr": "The register, in words: bits 5 to 2 of its byte offset",
    "wb_sel": "Must be 0xF for a write; a narrower one is refused",
    "wb_ack": "The access is done",
    "wb_err": "In place of wb_ack, if the access was refused",
    "irq": IRQ_NOTE,
}


def members(plan: ChipPlan) -> dict[str, wiring.Member]:
    clocks = {"wb_clk": In(1), "wb_rst": In(1), **core_clock(plan)}
    return clocks | {"wb": In(SIGNATURE), "irq": Out(1)}


class WishbonePort(wiring.Component):
    """Classic Wishbone cycles, one at a time.

    An access that its master gives up is carried out all the same, and is not acknowledged.
    """

    bus: Any
    request: stream.Interface
    response: stream.Interface

    def __init__(self) -> None:
        super().__init__(
            {
                "bus": In(SIGNATURE),
                "request": Out(stream.Signature(REQUEST)),
                "response": In(stream.Signature(RESPONSE)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        bus, request, response = self.bus, self.request.payload, self.response.payload
        asking, wanted, refused = bus.cyc & bus.stb, Signal(), Signal()
        m.d.comb += [self.response.ready.eq(1), bus.dat_r.eq(request.data)]
        with m.If(self.request.ready):
            m.d.sync += self.request.valid.eq(0)
        m.d.sync += wanted.eq(wanted & asking)

        with m.FSM():
            with m.State("wait"), m.If(asking):
                m.d.sync += request.index.eq(register_index(bus.adr, bus.we, bus.sel))
                m.d.sync += [request.write.eq(bus.we), request.data.eq(bus.dat_w)]
                m.d.sync += [self.request.valid.eq(1), wanted.eq(1)]
                m.next = "access"
            with m.State("access"), m.If(self.response.valid):
                # The request is over, so its register can hold the answer.
                m.d.sync += [request.data.eq(response.data), refused.eq(response.error)]
                m.next = "answer"
            with m.State("answer"):
                m.d.comb += bus.ack.eq(asking & wanted & ~refused)
                m.d.comb += bus.err.eq(asking & wanted & refused)
                m.next = "wait"
        return m


class WishboneWrapper(Wrapper):
    """The core as a Wishbone slave. Words and results pass through its registers.

    `core` needs its state port, and a spec with `[bus]`.
    """

    wb_clk: Signal
    wb_rst: Signal
    wb: Any

    def __init__(self, core: CoreChain) -> None:
        super().__init__(core, members(core.plan))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.wishbone = port = WishbonePort()
        wiring.connect(m, wiring.flipped(self.wb), port.bus)
        self.behind(m, port, clock=self.wb_clk, reset=self.wb_rst, streams=False)
        return m
