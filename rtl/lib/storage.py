"""Where a core keeps its state: named registers and RAMs, each a table of rows.

Their Verilog names start with `state_`, which is how a bench finds them. A state port, if one
is built, reaches every store through its `host` attribute; without one that costs nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from amaranth import Elaboratable, Module, Mux, Signal, Value
from amaranth.lib import memory

from neurochip.chip_spec.ram_mapping import Geometry
from neurochip.chip_spec.ram_padding import PIN_ATTRIBUTE, padded
from neurochip.rtl.lib.logic import select

RamStyle = Literal["auto", "block", "lut"]

Rows = dict[str, list[int]]
"""The contents of stores by name: an unsigned integer for each row."""


def identifier(text: str) -> str:
    """What remains of a user's name in a Verilog identifier. Pair it with an index."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:40]


@dataclass(frozen=True)
class Host:
    """The state port's side of one store. While `active`, it has the store to itself.

    A RAM takes a whole row of `w_data`. Registers take 32 bits, with a `w_en` for each lane.
    """

    active: Value
    row: Value
    w_en: Value
    w_data: Value
    r_data: Signal


class Store:
    """`depth` rows of `width` bits. `learned` rows outlast a reset and take `--state`."""

    def __init__(self, name: str, width: int, depth: int, learned: bool) -> None:
        self.name, self.width, self.depth, self.learned = name, width, depth, learned
        self.host: Host | None = None


class Registers(Store):
    """A store in flip-flops, a signal for each row. Rows may differ in width, down to 0.

    The module that drives the rows calls `serve` after its last assignment to them.
    """

    def __init__(
        self,
        name: str,
        widths: Sequence[int],
        *,
        labels: Sequence[str] = (),
        init: Sequence[int] = (),
        learned: bool = False,
        reset_less: bool = False,
    ) -> None:
        super().__init__(name, max(widths, default=0), len(widths), learned)
        self.rows = [
            Signal(
                width,
                name=f"state_{name}_{row}_{identifier(labels[row]) if labels else ''}".rstrip("_"),
                init=init[row] if init else 0,
                reset_less=learned or reset_less,
                attrs={"keep": 1},
            )
            for row, width in enumerate(widths)
        ]

    def __getitem__(self, row: int) -> Signal:
        return self.rows[row]

    def serve(self, m: Module) -> None:
        """Let the state port read and overwrite the rows."""
        if (host := self.host) is None:
            return
        m.d.comb += host.r_data.eq(select(self.rows, host.row))
        for index, row in enumerate(self.rows):
            for low in range(0, len(row), 32):
                with m.If(host.w_en[low // 32] & (host.row == index)):
                    m.d.sync += row[low : low + 32].eq(host.w_data)


@dataclass(frozen=True)
class ReadPort:
    """`data` is the row that `addr` named at the last clock with `en` high (the default)."""

    addr: Signal
    data: Signal
    en: Signal


class Ram(Store, Elaboratable):
    """A store in RAM, with one write port and synchronous read ports.

    Vendors disagree on what a read returns while its row is being written, so here that is
    undefined, unless `forward` is set: then logic around the RAM returns the new row. The state
    port borrows the first read port, so read data does not outlast an idle spell. Reset leaves a
    RAM as it is. `rom` promises that nothing but a state port writes it.
    """

    _MustUse__silence = True

    def __init__(
        self,
        name: str,
        width: int,
        depth: int,
        *,
        init: Sequence[int] = (),
        learned: bool = False,
        style: RamStyle = "auto",
        read_ports: int = 1,
        forward: bool = False,
        slice_width: int | None = None,
        rom: bool = False,
    ) -> None:
        super().__init__(name, width, depth, learned)
        self.init, self.style, self.forward, self.rom = init, style, forward, rom
        step = slice_width or max(width, 1)
        self.slices = {
            f"state_{name}" + (f"_from_bit_{low}" if step < width else ""): slice(low, low + step)
            for low in range(0, width, step)
        }
        """The Verilog memories that stand side by side, and the bits of a row that each holds."""
        self.stand_ins: dict[str, Any] = {}
        """What a proof or a test puts in the place of those memories."""
        # A lone row still gets an address bit: Verilog has no signal of width 0.
        address = range(max(depth, 2))
        self.w_addr = Signal(address, name=f"{name}_w_addr")
        self.w_data = Signal(width, name=f"{name}_w_data")
        self.w_en = Signal(name=f"{name}_w_en")
        self.reads = [
            ReadPort(
                Signal(address, name=f"{name}_r{port}_addr"),
                Signal(width, name=f"{name}_r{port}_data"),
                Signal(name=f"{name}_r{port}_en", init=1),
            )
            for port in range(read_ports)
        ]
        self.r_addr, self.r_data, self.r_en = (
            self.reads[0].addr,
            self.reads[0].data,
            self.reads[0].en,
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        for name, bits in self.slices.items():
            self._slice(m, name, bits)
        return m

    def _memory(self, bits: slice) -> memory.Memory:
        attrs: dict[str, Any] = {"no_rw_check": 1, "keep": 1}
        if self.style != "auto":
            attrs["ram_style"] = "block" if self.style == "block" else "distributed"
        width = len(self.w_data[bits])
        rom = self.rom and self.host is None
        geometry = Geometry(width, max(self.depth, 2), len(self.reads), self.style, rom)
        whole = padded(geometry, [row >> bits.start & (1 << width) - 1 for row in self.init])
        if whole.pinned:
            attrs[PIN_ATTRIBUTE] = f"{whole.pinned:#x}"
        return memory.Memory(shape=whole.width, depth=len(whole.rows), init=whole.rows, attrs=attrs)

    def _slice(self, m: Module, name: str, bits: slice) -> None:
        m.submodules[name] = rows = self.stand_ins.get(name) or self._memory(bits)
        write = rows.write_port()
        ports = [rows.read_port() for _ in self.reads]
        m.d.comb += [write.addr.eq(self.w_addr), write.en.eq(self.w_en)]
        m.d.comb += write.data.eq(self.w_data[bits])
        for read, port in zip(self.reads, ports, strict=True):
            m.d.comb += [port.addr.eq(read.addr), port.en.eq(read.en)]
            m.d.comb += read.data[bits].eq(self._read_data(m, port, write))
        if host := self.host:
            m.d.comb += host.r_data[bits].eq(ports[0].data)
            with m.If(host.active):
                m.d.comb += [ports[0].addr.eq(host.row), ports[0].en.eq(1)]
                m.d.comb += [write.addr.eq(host.row), write.data.eq(host.w_data[bits])]
                m.d.comb += write.en.eq(host.w_en)

    def _read_data(self, m: Module, read: memory.ReadPort, write: memory.WritePort) -> Value:
        if not self.forward:
            return read.data
        collided = Signal(reset_less=True)
        written = Signal(len(write.data), reset_less=True)
        with m.If(read.en):
            m.d.sync += [collided.eq(write.en & (write.addr == read.addr)), written.eq(write.data)]
        return Mux(collided, written, read.data)
