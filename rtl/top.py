"""The module that a spec delivers: the bare core, or the core in its bus wrapper."""

from dataclasses import replace

from amaranth.lib import wiring

from neurochip.chip_spec import registers
from neurochip.chip_spec.bus import QUEUE_CYCLES
from neurochip.chip_spec.chain import ChipPlan
from neurochip.chip_spec.waking import wake_cycles
from neurochip.rtl.bus import axi, wishbone
from neurochip.rtl.cores import CoreChain
from neurochip.rtl.ports import Port, PortField, fields_of, ports_of, signals_of

_CARRIERS = {
    None: ("i_payload", "o_payload"),
    "axi": ("s_axis_tdata", "m_axis_tdata"),
    "wishbone": (registers.WORD.name, registers.RESULT.name),
}
_HANDSHAKES = {
    None: ("clk", "i_valid", "i_ready", "o_valid"),
    "axi": ("aclk", "s_axis_tvalid", "s_axis_tready", "m_axis_tvalid"),
    "wishbone": ("wb_clk", "word pushed", "word taken", "EVENTS.result"),
}


class Top:
    """The delivered module, and what its header, bundle and datasheet say of it."""

    def __init__(self, plan: ChipPlan) -> None:
        self.plan, bus = plan, plan.spec.bus
        self.wrapped, self.own_clock = bus is not None, bool(bus and bus.own_clock)
        self.protocol = bus.protocol if bus else None
        self.bus_name = {"axi": "AXI", "wishbone": "Wishbone", None: ""}[self.protocol]
        self.has_streams = self.protocol != "wishbone"
        self.carriers = _CARRIERS[self.protocol]
        """The ports or registers that words and results pass through."""
        self.handshake = _HANDSHAKES[self.protocol]
        self.latency_cycles = plan.latency_cycles + QUEUE_CYCLES * self.wrapped
        """Without stalls, and without the clocks that it takes to cross to `core_clk` and back."""
        self.wake_cycles = wake_cycles(plan)

    def component(self) -> wiring.Component:
        wakes = bool(self.wake_cycles) and not self.own_clock  # The crossing waits by itself.
        core = CoreChain(self.plan, access=self.wrapped, wakes=wakes)
        if not self.wrapped:
            return core
        return axi.AxiWrapper(core) if self.protocol == "axi" else wishbone.WishboneWrapper(core)

    @property
    def ports(self) -> list[Port]:
        if not self.wrapped:
            return ports_of(self.plan)
        bus = axi if self.protocol == "axi" else wishbone
        ports = wiring.Signature(bus.members(self.plan)).create()
        return [port for port, _ in signals_of(ports, bus.NOTES)]

    @property
    def fields(self) -> list[PortField]:
        names = dict(zip(_CARRIERS[None], self.carriers, strict=True))
        return [replace(field, port=names[field.port]) for field in fields_of(self.plan)]

    @property
    def registers(self) -> list[registers.Register]:
        events = registers.events_of(self.plan)
        return [events if each is registers.EVENTS else each for each in registers.REGISTERS]
