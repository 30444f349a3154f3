"""What lies between the core and any bus."""

from typing import Any

from amaranth import ClockDomain, ClockSignal, Module, ResetSignal, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from neurochip.chip_spec.bus import STREAM_DEPTH, full_rate_credits
from neurochip.chip_spec.chain import ChipPlan
from neurochip.rtl.bus.crossing import Crossing
from neurochip.rtl.bus.mailbox import Mailbox
from neurochip.rtl.bus.peripheral import Peripheral
from neurochip.rtl.cores import CoreChain

IRQ_NOTE = "Interrupt: high while EVENTS and IRQ_ENABLE share a bit"


def core_clock(plan: ChipPlan) -> dict[str, wiring.Member]:
    return {"core_clk": In(1)} if plan.spec.bus and plan.spec.bus.own_clock else {}


class Wrapper(wiring.Component):
    """A top module whose `members` have `irq`, and `core_clock`."""

    core_clk: Signal
    irq: Signal

    def __init__(self, core: CoreChain, members: dict[str, wiring.Member]) -> None:
        super().__init__(members)
        self.core, self.own_clock = core, "core_clk" in members

    def behind(self, m: Module, port: Any, *, clock: Value, reset: Value, streams: bool) -> Mailbox:
        """Add all that serves the `request` and `response` of a bus's `port`."""
        m.domains.sync = ClockDomain()
        m.d.comb += [ClockSignal().eq(clock), ResetSignal().eq(reset)]
        plan = self.core.plan
        # A processor is slower than the core, and needs no queue for the full rate.
        credits = full_rate_credits(plan.latency_cycles, plan.spacing_cycles) if streams else 2
        peripheral = Peripheral(self.core, credits=credits, guarded=True)
        inner = Crossing(peripheral, self.core_clk) if self.own_clock else peripheral
        m.submodules.ip = inner
        in_flight = credits + 2 * STREAM_DEPTH * self.own_clock
        m.submodules.mail = mailbox = Mailbox(plan, in_flight, streams=streams)
        wiring.connect(m, port.request, mailbox.request)
        wiring.connect(m, mailbox.response, port.response)
        wiring.connect(m, mailbox.to_core, inner.i)
        wiring.connect(m, inner.o, mailbox.from_core)
        wiring.connect(m, mailbox.core_request, inner.request)
        wiring.connect(m, inner.response, mailbox.core_response)
        m.d.comb += self.irq.eq(mailbox.irq)
        return mailbox
