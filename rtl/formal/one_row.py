"""A RAM for proofs, whose size does not matter."""

from types import SimpleNamespace
from typing import Any

from amaranth import Cat, Elaboratable, Module, Mux, Signal, Value

from neurochip.rtl.formal.monitor import Monitor
from neurochip.rtl.lib.storage import Ram


class OneRow(Elaboratable):
    """Stands in for a memory, and remembers only the row at `address`.

    Any other row reads as anything, and so does this one while it is being written. The solver
    picks the address, so what is proved of this row holds for all, in any vendor's RAM.
    """

    def __init__(self, monitor: Monitor, row: Signal, address: Value) -> None:
        self.monitor, self.row, self.address = monitor, row, address
        monitor.start_anywhere(row)
        self._write = self._port()
        self._reads: list[SimpleNamespace] = []

    def _port(self) -> SimpleNamespace:
        data = Signal(len(self.row), reset_less=True)
        return SimpleNamespace(addr=Signal(len(self.address)), data=data, en=Signal())

    def write_port(self) -> Any:
        return self._write

    def read_port(self) -> Any:
        self._reads.append(self._port())
        return self._reads[-1]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        write = self._write
        written = write.en & (write.addr == self.address)
        m.d.sync += self.row.eq(Mux(written, write.data, self.row))
        for read in self._reads:
            known = (read.addr == self.address) & ~written
            unknown = self.monitor.any_sequence(len(self.row))
            with m.If(read.en):
                m.d.sync += read.data.eq(Mux(known, self.row, unknown))
        return m


def watch_row(monitor: Monitor, ram: Ram, address: Value | None = None) -> Value:
    """Make `ram` remember only the row at `address`, and return that row. It starts as anything.

    Without an address, the solver picks one.
    """
    if address is None:
        address = monitor.any_constant(len(ram.write.addr))
    rows: list[Signal] = []
    for name, bits in ram.plan.slices.items():
        rows.append(Signal(len(ram.write.data[bits]), name=name, reset_less=True))
        ram.stand_ins[name] = OneRow(monitor, rows[-1], address)
    return Cat(rows)
