"""The part of the state port that reaches shift registers, by turning them round in rings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.state_map import Region
from neurochip.chip_spec.stores import RING_ADDRESS_BITS, RING_LANES
from neurochip.rtl.lib.logic import delayed, incremented, joined, registered, select
from neurochip.rtl.lib.storage import ring_port
from neurochip.rtl.lib.table import looked_up

_COUNT_BITS = 6


class Scanner(wiring.Component):
    """Turns the ring that holds `address` once round, and copies or replaces one lane as it passes.

    It takes `write` at `start`, and an `address` that has stood for a clock. It is `busy` from the
    next clock if that is in one of its `regions`, for up to `TURN_CYCLES`; `address` and `w_data`
    must stay meanwhile. `r_data` is valid from the third clock that is not `busy`, and is 0 where
    no lane is.

    A ring that stopped half way would have lost its contents, so nothing here has a reset.
    """

    start: Signal
    write: Signal
    address: Signal
    w_data: Signal
    r_data: Signal
    busy: Signal
    rings: Any

    def __init__(self, regions: Sequence[Region], address_bits: int) -> None:
        self._regions = regions
        self._rings = [(region.base, ring) for region in regions for ring in region.store.rings]
        widest = max(lane.width for _, ring in self._rings for lane in ring.lanes)
        super().__init__(
            {"start": In(1), "write": In(1), "address": In(address_bits)}
            | {"w_data": In(widest), "r_data": Out(widest), "busy": Out(1)}
            | {"rings": Out(ring_port(len(self._rings)))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        chosen = Signal(len(self._rings), reset_less=True)
        step = Signal(RING_ADDRESS_BITS + 1, reset_less=True)
        wanted = Signal(RING_ADDRESS_BITS, reset_less=True)
        count = Signal(_COUNT_BITS, reset_less=True)  # Minus the bits of this lane that are left.
        walking, fetching, writing = (
            Signal(name=name, reset_less=True) for name in ("walking", "fetching", "writing")
        )

        # *Walk* down through the addresses: a clock to step, one to fetch the lane's width, and one
        # for each bit. The top bit leaves first.
        inside = Cat(self._near(region.base, region.address_bits) for region in self._regions)
        rings = (self._near(base + r.lanes[0].offset, r.address_bits) for base, r in self._rings)
        inside = registered(m, inside.any(), "in_a_region")
        stepping = walking & ~fetching & ~count[-1]
        with m.If(~walking):
            m.d.sync += [chosen.eq(Cat(rings)), wanted.eq(self.address), writing.eq(self.write)]
            m.d.sync += [step.eq(RING_LANES), walking.eq(self.start & inside)]
        with m.Elif(stepping):
            m.d.sync += [step.eq(~incremented(~step)), walking.eq(step.any())]
        m.d.sync += fetching.eq(stepping)
        fetched = self._next_minus_width(m, chosen, step[:-1])
        with m.If(count[-1] | fetching):
            m.d.sync += count.eq(Mux(walking, Mux(fetching, fetched, incremented(count)), 0))
        working = self.start & inside | walking | registered(m, walking, "walked")
        m.d.comb += self.busy.eq(registered(m, working, "working"))

        # *Pick* the bit to be written, in two steps.
        shifting = registered(m, walking & count[-1], "shifting")
        passing = registered(m, walking & count[-1] & (step[:-1] == wanted), "passing")
        nibbles = (self.w_data[low : low + 4] for low in range(0, len(self.w_data), 4))
        picks = registered(m, Cat(select(iter(bits), ~count[:2]) for bits in nibbles), "picks")
        nibble = registered(m, ~count[2:-1], "nibble")

        # *Turn*. The ring is closed on itself, but for the bits that are written. The rings lie all
        # over the chip, so there are two clocks for the way out and two for the way back.
        turning = delayed(m, Mux(shifting, chosen, 0), 2, "turning")
        storing = delayed(m, passing & writing, 2, "storing")
        new_bit = delayed(m, select(iter(picks), nibble), 2, "new_bit")
        m.d.comb += self.rings.turning.eq(turning)
        m.d.comb += self.rings.entering.eq(
            Mux(storing, new_bit.replicate(len(turning)), self.rings.leaving)
        )

        # *Gather*.
        left = chosen & self.rings.leaving
        for size in 2, 8:
            groups = (left[low : low + size].any() for low in range(0, len(left), size))
            left = registered(m, Cat(groups), f"left_by_{size}")
        word = Signal.like(self.r_data, name="word", reset_less=True)
        gathering = delayed(m, passing, 4, "passed")
        m.d.sync += word.eq(Mux(self.start, 0, Mux(gathering, Cat(left.any(), word[:-1]), word)))
        m.d.comb += self.r_data.eq(word)
        return m

    def _near(self, address: int, low_bits: int) -> Value:
        return self.address[low_bits:] == address >> low_bits

    def _next_minus_width(self, m: Module, chosen: Value, step: Value) -> Value:
        """Of the lane below `step`, a clock later. Rings with the same widths share a table."""
        alike = defaultdict(list)
        for index, (base, ring) in enumerate(self._rings):
            table = [0] * RING_LANES
            for lane in ring.lanes:
                table[(base + lane.offset + 1) % RING_LANES] = -lane.width % (1 << _COUNT_BITS)
            alike[tuple(table)].append(chosen[index])
        used = registered(m, Cat(Cat(rings).any() for rings in alike.values()), "table")
        found = [Mux(used[index], looked_up(table, step), 0) for index, table in enumerate(alike)]
        groups = (found[low : low + 4] for low in range(0, len(found), 4))
        return joined([registered(m, joined(group), "minus_width") for group in groups])
