"""A plan's stores as flip-flops and RAM."""

from collections import defaultdict
from functools import cached_property
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.ram_mapping import Geometry
from neurochip.chip_spec.ram_padding import PIN_ATTRIBUTE, padded
from neurochip.chip_spec.stores import RamStore, RegisterStore, Store
from neurochip.chip_spec.words import lanes, levels
from neurochip.rtl.lib.attributes import STORE
from neurochip.rtl.lib.logic import select


def address_bits(store: Store) -> int:
    """A lone row still gets one: Verilog has no signal of width 0."""
    return max(1, levels(store.depth))


def read_port(store: RamStore) -> wiring.Signature:
    """`data` is the row that `addr` named at the last clock with `en` high (the default)."""
    return wiring.Signature(
        {"addr": Out(address_bits(store)), "en": Out(1, init=1), "data": In(store.width)}
    )


def write_port(store: RamStore) -> wiring.Signature:
    return wiring.Signature(
        {"addr": Out(address_bits(store)), "en": Out(1), "data": Out(store.width)}
    )


def ring_port(rings: int) -> wiring.Signature:
    """A bit for each ring. While `turning` it takes in `entering`. Its top bit is `leaving`."""
    return wiring.Signature({"turning": Out(rings), "entering": Out(rings), "leaving": In(rings)})


def host_port(store: Store) -> wiring.Signature:
    """The state port's side of one store. While `active`, it has the store to itself.

    A RAM takes a whole row of `w_data`. Registers take 32 bits, with a `w_en` for each lane.
    """
    if store.rings:
        return ring_port(len(store.rings))
    whole = isinstance(store, RamStore)
    return wiring.Signature(
        {
            "active": Out(1),
            "row": Out(address_bits(store)),
            "w_en": Out(1 if whole else lanes(store.width)),
            "w_data": Out(store.width if whole else 32),
            "r_data": In(store.width),
        }
    )


class Registers:
    """A signal for each row, which the `Block` that declares them drives.

    `host` is set if the chip has a state port; without one it costs nothing.
    """

    def __init__(self, plan: RegisterStore) -> None:
        self.plan = plan
        self.host: Any = None
        self.rows = [
            Signal(
                width,
                name=plan.row_names[row],
                init=plan.init[row] if plan.init else 0,
                reset_less=plan.learned or plan.reset_less,
                attrs={STORE: 1},
            )
            for row, width in enumerate(plan.widths)
        ]

    def __getitem__(self, row: int) -> Signal:
        return self.rows[row]

    @property
    def turns(self) -> bool:
        """Whether a state port reaches the rows through rings."""
        return self.host is not None and bool(self.plan.rings)

    def drive(self, m: Module, row: int, value: Value, *, clear: Value | None = None) -> None:
        """Give a row its next value, or 0 while `clear`. A `scanned` row must be driven so.

        A turn of its ring comes between the two, so that `clear` stays the flip-flops' own reset.
        If the row only ever shifts up by one, the turn then costs no logic but at bit 0.
        """
        own = self.rows[row]
        if self.turns and row in self._turned:
            value = Cat(
                Mux(turning, Cat(entering, own[bits][:-1]), value[bits])
                for bits, turning, entering in self._turned[row]
            )
        if len(own):
            m.d.sync += own.eq(value if clear is None else Mux(clear, 0, value))

    @cached_property
    def _turned(self) -> dict[int, list[tuple[slice, Value, Value]]]:
        """For each lane of each row: its bits, when they turn, and the bit that enters."""
        found = defaultdict(list)
        for index, ring in enumerate(self.plan.rings):
            entering = self.host.entering[index]
            for lane in ring.lanes:
                bits = slice(lane.low, lane.low + lane.width)
                found[lane.row].append((bits, self.host.turning[index], entering))
                entering = self.rows[lane.row][bits][-1]
        return found

    def serve(self, m: Module) -> None:
        """Let the state port read and overwrite the rows."""
        if (host := self.host) is None:
            return
        if self.turns:
            lasts = (ring.lanes[-1] for ring in self.plan.rings)
            tops = (self.rows[lane.row][lane.low + lane.width - 1] for lane in lasts)
            m.d.comb += host.leaving.eq(Cat(tops))
            return
        m.d.comb += host.r_data.eq(select(self.rows, host.row))
        for index, row in enumerate(self.rows):
            for low in range(0, len(row), 32):
                with m.If(host.w_en[low // 32] & (host.row == index)):
                    m.d.sync += row[low : low + 32].eq(host.w_data)


class Ram(wiring.Component):
    """The RAM of one store, with one write port and synchronous reads.

    `read` is the first of `reads`.

    Vendors disagree on what a read returns while its row is being written, so here that is
    undefined, unless the plan says `forward`: then logic around the RAM returns the new row. The
    state port, if there is a `host`, borrows `read`, so its data does not outlast an idle spell.
    Reset leaves a RAM as it is.
    """

    write: Any
    reads: Any

    def __init__(self, plan: RamStore) -> None:
        reads = In(read_port(plan)).array(plan.read_ports)
        super().__init__({"write": In(write_port(plan)), "reads": reads})
        self.plan, self.read = plan, self.reads[0]
        self.host: Any = None
        self.stand_ins: dict[str, Any] = {}
        """What a proof or a test puts in the place of the plan's `slices`."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for name, bits in self.plan.slices.items():
            copies = {name: slice(None)} if name in self.stand_ins else self.plan.copies(name)
            for copy, ports in copies.items():
                self._copy(m, copy, bits, self.reads[ports])
        return m

    def _memory(self, bits: slice, read_ports: int) -> memory.Memory:
        attrs: dict[str, Any] = {"no_rw_check": 1, STORE: 1}
        if self.plan.style != "auto":
            attrs["ram_style"] = "block" if self.plan.style == "block" else "distributed"
        width = len(self.write.data[bits])
        rom = self.plan.rom and self.host is None
        geometry = Geometry(width, max(self.plan.depth, 2), read_ports, self.plan.style, rom)
        whole = padded(geometry, [row >> bits.start & (1 << width) - 1 for row in self.plan.init])
        if whole.pinned:
            attrs[PIN_ATTRIBUTE] = f"{whole.pinned:#x}"
        return memory.Memory(shape=whole.width, depth=len(whole.rows), init=whole.rows, attrs=attrs)

    def _copy(self, m: Module, name: str, bits: slice, reads: list[Any]) -> None:
        m.submodules[name] = rows = self.stand_ins.get(name) or self._memory(bits, len(reads))
        write = rows.write_port()
        ports = [rows.read_port() for _ in reads]
        m.d.comb += [write.addr.eq(self.write.addr), write.en.eq(self.write.en)]
        m.d.comb += write.data.eq(self.write.data[bits])
        for read, port in zip(reads, ports, strict=True):
            m.d.comb += [port.addr.eq(read.addr), port.en.eq(read.en)]
            m.d.comb += read.data[bits].eq(self._read_data(m, port, write))
        if (host := self.host) is not None:
            if reads[0] is self.read:
                m.d.comb += host.r_data[bits].eq(ports[0].data)
            with m.If(host.active):
                if reads[0] is self.read:
                    m.d.comb += [ports[0].addr.eq(host.row), ports[0].en.eq(1)]
                m.d.comb += [write.addr.eq(host.row), write.data.eq(host.w_data[bits])]
                m.d.comb += write.en.eq(host.w_en)

    def _read_data(self, m: Module, read: memory.ReadPort, write: memory.WritePort) -> Value:
        if not self.plan.forward:
            return read.data
        collided = Signal(reset_less=True)
        written = Signal(len(write.data), reset_less=True)
        with m.If(read.en):
            m.d.sync += [collided.eq(write.en & (write.addr == read.addr)), written.eq(write.data)]
        return Mux(collided, written, read.data)
