"""An optional 32-bit port through which a host reads and writes every store of a core."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.state_map import Region, StateMap
from neurochip.chip_spec.stores import RamStore
from neurochip.chip_spec.words import lanes, levels
from neurochip.rtl.lib.logic import joined, registered
from neurochip.rtl.lib.storage import host_port
from neurochip.rtl.scanner import Scanner

ADDRESS_BITS = 28
ACCESS_CYCLES = 5
_SHALLOW_CHOICES = 4  # A wider read multiplexer gets a clock of its own.

SIGNATURE = wiring.Signature(
    {
        "start": Out(1),
        "write": Out(1),
        "address": Out(ADDRESS_BITS),
        "w_data": Out(32),
        "r_data": In(32),
        "done": In(1),
        "busy": In(1),
    }
)
"""Pulse `start` while the core is idle, and hold `write`, `address` and `w_data` until `done`
pulses with `r_data`: `ACCESS_CYCLES` clocks later, and up to `TURN_CYCLES` more where stores have
rings. Offer the core no word meanwhile. Addresses count 32-bit lanes. Write a row's lanes in order:
a RAM stores the row with its last one. A reset that comes while `busy` must outlast `busy`."""


class StatePort(wiring.Component):
    """Serves `bus`, which has `SIGNATURE`, from the stores: `hosts` has a port for each region."""

    bus: Any

    def __init__(self, state_map: StateMap) -> None:
        self._regions, self._address_bits = state_map.regions, levels(state_map.size)
        ports = {f"{r.stage}_{r.store.name}": Out(host_port(r.store)) for r in self._regions}
        super().__init__({"bus": In(SIGNATURE), **ports})
        self.hosts = [getattr(self, name) for name in ports]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pairs = list(zip(self._regions, self.hosts, strict=True))
        scanned = [pair for pair in pairs if pair[0].store.rings]
        bus, phase = self.bus, Signal(ACCESS_CYCLES + bool(scanned))
        m.d.sync += phase.eq(Cat(bus.start, phase))
        m.d.comb += bus.done.eq(phase[-1])

        # The lanes before a RAM row's last wait here, shifted in with no multiplexer.
        widths = [r.store.width for r in self._regions if isinstance(r.store, RamStore)]
        row_data = Signal(32 * lanes(max(widths, default=1)), reset_less=True)
        with m.If(bus.start):
            m.d.sync += row_data.eq(Cat(row_data[32:], bus.w_data))

        found = [self._scan(m, scanned, phase, row_data[-32:])] if scanned else []
        for region, host in (pair for pair in pairs if not pair[0].store.rings):
            store, count = region.store, lanes(region.store.width)
            is_ram, lane = isinstance(store, RamStore), bus.address[: region.lane_bits]
            inside = bus.address[region.address_bits :] == region.base >> region.address_bits
            during = bus.start | phase[:-2].any()
            storing = phase[0] & host.active & bus.write
            m.d.comb += host.row.eq(bus.address[region.lane_bits :])
            m.d.comb += host.w_data.eq(row_data[-32 * (count if is_ram else 1) :])
            m.d.sync += host.active.eq(during & inside & (host.row < store.depth))
            m.d.sync += host.w_en.eq(
                Cat(storing & (lane == k) for k in range(count)[-len(host.w_en) :])
            )

            read = Mux(
                host.active, host.r_data.word_select(lane, 32) if count > 1 else host.r_data, 0
            )
            deep = count * (1 if is_ram else store.depth) > _SHALLOW_CHOICES
            found.append(registered(m, read, f"{store.name}_picked") if deep else read)

        m.d.comb += bus.r_data.eq(registered(m, joined(found), "merged"))
        return m

    def _scan(
        self, m: Module, stores: list[tuple[Region, Any]], phase: Signal, w_data: Value
    ) -> Value:
        """Serve the stores of rings. The access waits in its third phase while one turns."""
        regions, hosts = zip(*stores, strict=True)
        m.submodules.scanner = scanner = Scanner(regions, self._address_bits)
        address = registered(m, self.bus.address[: self._address_bits], "ring_address")
        m.d.comb += [
            scanner.start.eq(phase[1]),
            scanner.write.eq(self.bus.write),
            scanner.address.eq(address),
            scanner.w_data.eq(w_data),
            Cat(host.turning for host in hosts).eq(scanner.rings.turning),
            Cat(host.entering for host in hosts).eq(scanner.rings.entering),
            scanner.rings.leaving.eq(Cat(host.leaving for host in hosts)),
            self.bus.busy.eq(phase[1] | scanner.busy),
        ]
        with m.If(phase[2] & scanner.busy):
            m.d.sync += phase.eq(phase)
        return scanner.r_data
