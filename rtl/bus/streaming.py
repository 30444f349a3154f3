"""A core for a design that is written in Amaranth."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.bus import full_rate_credits
from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.bus.lossless import Lossless
from neurochip.rtl.core import config_ports, words
from neurochip.rtl.cores import CoreChain
from neurochip.rtl.lib.layouts import struct


class StreamingCore(wiring.Component):
    """A core whose streams `i` and `o` both have backpressure, in the domain `sync`.

    Its other ports are a bare core's. `idle` does not wait for results to be fetched.
    """

    i: stream.Interface
    o: stream.Interface
    forget: Signal
    idle: Signal
    config_word: Any
    config_write: Signal

    def __init__(self, plan: ChipPlan) -> None:
        self.plan = plan
        streams = {"i": In(words(plan)), "o": Out(stream.Signature(struct(plan.result)))}
        super().__init__(streams | {"forget": In(1), "idle": Out(1)} | config_ports(plan))

    def elaborate(self, platform: object) -> Module:
        m, plan = Module(), self.plan
        m.submodules.core = core = CoreChain(plan, wakes=True)  # The queue, at least, is RAM.
        m.submodules.lossless = lossless = Lossless(
            struct(plan.word),
            struct(plan.result),
            credits=full_rate_credits(plan.latency_cycles, plan.spacing_cycles),
            packet_words=plan.packet_words,
        )
        wiring.connect(m, wiring.flipped(self.i), lossless.i)
        wiring.connect(m, lossless.to_core, core.i)
        wiring.connect(m, core.o, lossless.from_core)
        wiring.connect(m, lossless.o, wiring.flipped(self.o))
        m.d.comb += [core.forget.eq(self.forget), self.idle.eq(core.idle)]
        m.d.comb += [getattr(core, name).eq(getattr(self, name)) for name in config_ports(plan)]
        return m
