"""The module that a spec delivers: the bare core, or the core in its bus wrapper."""

from dataclasses import replace

from amaranth.lib import wiring

from neurochip.chip_spec.bus import QUEUE_CYCLES
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.waking import wake_cycles
from neurochip.rtl.bus import axi
from neurochip.rtl.cores import CoreChain
from neurochip.rtl.ports import Port, PortField, fields_of, ports_of, signals_of

_TDATA = {"i_payload": "s_axis_tdata", "o_payload": "m_axis_tdata"}


class Top:
    """The delivered module, and what its header, bundle and datasheet say of it."""

    def __init__(self, plan: ChipPlan) -> None:
        self.plan, bus = plan, plan.spec.bus
        self.wrapped, self.own_clock = bus is not None, bool(bus and bus.own_clock)
        self.latency_cycles = plan.latency_cycles + QUEUE_CYCLES * self.wrapped
        """Without stalls, and without the clocks that it takes to cross to `core_clk` and back."""
        self.wake_cycles = wake_cycles(plan)

    def component(self) -> wiring.Component:
        wakes = bool(self.wake_cycles) and not self.own_clock  # The crossing waits by itself.
        core = CoreChain(self.plan, access=self.wrapped, wakes=wakes)
        return axi.AxiWrapper(core) if self.wrapped else core

    @property
    def ports(self) -> list[Port]:
        if not self.wrapped:
            return ports_of(self.plan)
        ports = wiring.Signature(axi.members(self.plan)).create()
        return [port for port, _ in signals_of(ports, axi.NOTES)]

    @property
    def fields(self) -> list[PortField]:
        names = _TDATA if self.wrapped else {}
        return [replace(f, port=names.get(f.port, f.port)) for f in fields_of(self.plan)]
