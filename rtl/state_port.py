"""An optional 32-bit port through which a host reads and writes every store of a core."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import ceil_log2
from numpy.typing import NDArray

from neurochip.chip_spec.words import from_integers, lanes, to_integers
from neurochip.rtl.lib.storage import Host, Ram, Rows, Store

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
    }
)
"""Pulse `start` while the core is idle, and hold `write`, `address` and `w_data` until `done`
pulses, `ACCESS_CYCLES` clocks later, with `r_data`. Offer the core no word meanwhile. Addresses
count 32-bit lanes. Write a row's lanes in order: a RAM stores the row with its last one."""


@dataclass(frozen=True)
class Region:
    """Lane `l` of row `r` of `store` is at address `base + (r << lane_bits) + l`."""

    store: Store
    base: int

    @property
    def lane_bits(self) -> int:
        return ceil_log2(lanes(self.store.width))

    @property
    def address_bits(self) -> int:
        return self.lane_bits + max(1, ceil_log2(self.store.depth))

    def addresses(self) -> NDArray[np.uint32]:
        rows = np.arange(self.store.depth)[:, None] << self.lane_bits
        return (self.base + rows + np.arange(lanes(self.store.width))).astype(np.uint32).ravel()


class StateMap:
    """The address of every store, and whole states as the lanes at those addresses."""

    def __init__(self, stores: Sequence[Store]) -> None:
        self._empty = [store for store in stores if not store.width]
        self.regions: list[Region] = []
        self.size = 0
        # Largest first, so that each region starts at a multiple of its size with no gap.
        sized = (Region(store, 0) for store in stores if store.width)
        for region in sorted(sized, key=lambda region: -region.address_bits):
            self.regions.append(Region(region.store, self.size))
            self.size += 1 << region.address_bits

    def addresses(self) -> NDArray[np.uint32]:
        """Every lane of every row, in the order to write them."""
        return _joined(region.addresses() for region in self.regions)

    def to_lanes(self, rows: Rows) -> NDArray[np.uint32]:
        """The value for each of `addresses`."""
        stores = (region.store for region in self.regions)
        return _joined(from_integers(rows[store.name], store.width).ravel() for store in stores)

    def from_lanes(self, values: NDArray[np.uint32]) -> Rows:
        """The rows, from the value read at each of `addresses`."""
        rows = {store.name: [0] * store.depth for store in self._empty}
        for store in (region.store for region in self.regions):
            own, values = np.split(values, [store.depth * lanes(store.width)])
            rows[store.name] = to_integers(own.reshape(store.depth, -1))
        return rows


def _joined(parts: Iterator[NDArray[np.uint32]]) -> NDArray[np.uint32]:
    return np.concatenate([np.zeros(0, np.uint32), *parts])


def state_port(port: Any, state_map: StateMap) -> Module:
    """The logic behind `port`. Call it before the stores elaborate, as it sets their `host`."""
    m = Module()
    phase = Signal(ACCESS_CYCLES)
    m.d.sync += phase.eq(Cat(port.start, phase))
    m.d.comb += port.done.eq(phase[-1])

    # The lanes before a RAM row's last wait here, shifted in with no multiplexer.
    rams = [region.store for region in state_map.regions if isinstance(region.store, Ram)]
    row_data = Signal(32 * max((lanes(ram.width) for ram in rams), default=1), reset_less=True)
    with m.If(port.start):
        m.d.sync += row_data.eq(Cat(row_data[32:], port.w_data))
    found = [_reach(m, port, phase, region, row_data) for region in state_map.regions]

    merged = Signal(32, reset_less=True)
    for bit in range(32):
        m.d.sync += merged[bit].eq(Cat(lane[bit] for lane in found if bit < len(lane)).any())
    m.d.comb += port.r_data.eq(merged)
    return m


def _reach(m: Module, port: Any, phase: Signal, region: Region, row_data: Signal) -> Value:
    """Give a store its `host`. Returns the lane that is read from it, or else 0."""
    store, count = region.store, lanes(region.store.width)
    lane = port.address[: region.lane_bits]
    row = port.address[region.lane_bits : region.address_bits]
    inside = port.address[region.address_bits :] == region.base >> region.address_bits
    active = Signal(name=f"{store.name}_active")
    m.d.sync += active.eq((port.start | phase[:-2].any()) & inside & (row < store.depth))

    is_ram = isinstance(store, Ram)
    storing = [count - 1] if is_ram else range(count)
    w_en = Signal(len(storing), name=f"{store.name}_store")
    m.d.sync += w_en.eq(Cat(phase[0] & active & port.write & (lane == k) for k in storing))
    w_data = row_data[-32 * count :][: store.width] if is_ram else row_data[-32:]
    r_data = Signal(store.width, name=f"{store.name}_row")
    store.host = Host(active, row, w_en, w_data, r_data)

    found = Mux(active, r_data.word_select(lane, 32) if count > 1 else r_data, 0)
    if count * (1 if is_ram else store.depth) <= _SHALLOW_CHOICES:
        return found
    picked = Signal(len(found), name=f"{store.name}_picked", reset_less=True)
    m.d.sync += picked.eq(found)
    return picked
