"""The AXI wrapper: the one place with AXI's names and its active-low reset."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.bus import axi_lite
from neurochip.rtl.bus.wrapper import IRQ_NOTE, Wrapper, core_clock
from neurochip.rtl.cores import CoreChain

NOTES = {
    "aclk": "Clock of all three interfaces",
    "aresetn": "Synchronous reset, active low; drops words in flight, keeps what was learned",
    "core_clk": "The core's own clock, unrelated to aclk; it must keep running",
    "s_axis_tdata": "Input word; unused bits are ignored",
    "s_axis_tvalid": "An input word is offered",
    "s_axis_tready": "The offered word is taken in this clock",
    "s_axis_tlast": "Passed on to the last word of this word's result",
    "m_axis_tdata": "Result word; unused bits are 0",
    "m_axis_tvalid": "A result word is offered, until it is taken",
    "m_axis_tready": "May stay low for any time; no result is lost",
    "m_axis_tlast": "Ends the result of a word that came with s_axis_tlast",
    **{f"s_axil_{name}": note for name, note in axi_lite.NOTES.items()},
    "irq": IRQ_NOTE,
}


def tdata_bits(word_bits: int) -> int:
    """8 or 16 bits, or else whole 32-bit words, so that software can make arrays of them."""
    return 8 if word_bits <= 8 else 16 if word_bits <= 16 else -(-word_bits // 32) * 32


def _axi_stream(word_bits: int) -> wiring.Signature:
    members = {"tdata": Out(tdata_bits(word_bits)), "tvalid": Out(1), "tready": In(1)}
    return wiring.Signature(members | {"tlast": Out(1)})


def members(plan: ChipPlan) -> dict[str, wiring.Member]:
    return {
        "aclk": In(1),
        "aresetn": In(1),
        **core_clock(plan),
        "s_axis": In(_axi_stream(plan.word.size)),
        "m_axis": Out(_axi_stream(plan.result.size)),
        "s_axil": In(axi_lite.SIGNATURE),
        "irq": Out(1),
    }


class AxiWrapper(Wrapper):
    """AXI4-Stream in and out, lossless and at the core's own rate, and AXI4-Lite for registers.

    `core` needs its state port, and a spec with `[bus]`.
    """

    aclk: Signal
    aresetn: Signal
    s_axis: Any
    m_axis: Any
    s_axil: Any

    def __init__(self, core: CoreChain) -> None:
        super().__init__(core, members(core.plan))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.lite = lite = axi_lite.AxiLite()
        wiring.connect(m, wiring.flipped(self.s_axil), lite.bus)
        inner = self.behind(m, lite, clock=self.aclk, reset=~self.aresetn, streams=True)
        m.d.comb += [
            inner.i.payload.word.eq(self.s_axis.tdata),
            inner.i.payload.mark.eq(self.s_axis.tlast),
            inner.i.valid.eq(self.s_axis.tvalid),
            self.s_axis.tready.eq(inner.i.ready),
            self.m_axis.tdata.eq(inner.o.payload.word),
            self.m_axis.tlast.eq(inner.o.payload.mark),
            self.m_axis.tvalid.eq(inner.o.valid),
            inner.o.ready.eq(self.m_axis.tready),
        ]
        return m
