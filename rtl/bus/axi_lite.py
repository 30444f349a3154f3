"""AXI4-Lite in front of the registers."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.registers import ADDRESS_BITS
from neurochip.rtl.bus.peripheral import REQUEST, RESPONSE, register_index

SIGNATURE = wiring.Signature(
    {
        **{"awaddr": Out(ADDRESS_BITS), "awprot": Out(3), "awvalid": Out(1), "awready": In(1)},
        **{"wdata": Out(32), "wstrb": Out(4), "wvalid": Out(1), "wready": In(1)},
        **{"bresp": In(2), "bvalid": In(1), "bready": Out(1)},
        **{"araddr": Out(ADDRESS_BITS), "arprot": Out(3), "arvalid": Out(1), "arready": In(1)},
        **{"rdata": In(32), "rresp": In(2), "rvalid": In(1), "rready": Out(1)},
    }
)
NOTES = {
    "awaddr": "Byte offset of the register to write",
    "awprot": "Ignored",
    "wstrb": "Must be 0xF; a narrower write is refused",
    "bresp": "SLVERR if the write was refused",
    "araddr": "Byte offset of the register to read",
    "arprot": "Ignored",
    "rresp": "SLVERR if the read was refused",
}
_SLVERR = 0b10


class AxiLite(wiring.Component):
    """One access at a time; reads and writes take turns.

    Address and data are accepted only once the access is done. The manager has to hold them
    until then, so the data needs no register here.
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
        bus, request, write = self.bus, self.request.payload, self.request.payload.write
        answer: Any = Signal(RESPONSE, reset_less=True)
        m.d.comb += [request.data.eq(bus.wdata), self.response.ready.eq(1)]
        m.d.comb += bus.rdata.eq(answer.data)
        m.d.comb += [resp.eq(Mux(answer.error, _SLVERR, 0)) for resp in (bus.bresp, bus.rresp)]
        with m.If(self.response.valid):
            m.d.sync += answer.eq(self.response.payload)
        with m.If(self.request.ready):
            m.d.sync += self.request.valid.eq(0)

        with m.FSM():
            with m.State("poll"):
                address = Mux(write, bus.awaddr, bus.araddr)[2:]
                m.d.sync += request.index.eq(register_index(address, write, bus.wstrb))
                with m.If(~Mux(write, bus.awvalid & bus.wvalid, bus.arvalid)):
                    m.d.sync += write.eq(~write)
                with m.Else():
                    m.d.sync += self.request.valid.eq(1)
                    m.next = "access"
            with m.State("access"):
                with m.If(self.response.valid):
                    m.next = "accept"
            with m.State("accept"):
                m.d.comb += [bus.awready.eq(write), bus.wready.eq(write), bus.arready.eq(~write)]
                m.next = "answer"
            with m.State("answer"):
                m.d.comb += [bus.bvalid.eq(write), bus.rvalid.eq(~write)]
                with m.If(Mux(write, bus.bready, bus.rready)):
                    m.d.sync += write.eq(~write)
                    m.next = "poll"
        return m
