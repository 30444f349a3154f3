"""How the folded core reads the histories behind a neuron's synapses."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.chip_spec.network.tables import FoldedSizes
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import delayed, registered, select
from neurochip.rtl.lib.storage import read_port, write_port


def source_histories(sizes: FoldedSizes) -> data.ArrayLayout:
    """The history behind each synapse, and last the gate's."""
    return data.ArrayLayout(sizes.history_bits, sizes.reads)


def history_row(sizes: FoldedSizes) -> Any:
    return data.ArrayLayout(sizes.history_bits, sizes.history_lanes)


class SourceReader(wiring.Component):
    """Reads the history of every source that a neuron's `wiring` names, all in one clock.

    `sources` follows two clocks later, for a new neuron every clock. Each of `reads` goes to a
    port of the history RAM, and `write` watches that RAM's write port: a row that is being
    written in the very clock of the read comes from there. That happens only with feedback. It
    needs no reset.
    """

    wiring: Any
    reads: Any
    write: Any
    sources: Any

    def __init__(self, plan: FoldedPlan) -> None:
        self.sizes = plan.sizes
        ram, sources = plan.ram("history"), source_histories(plan.sizes)
        super().__init__(
            {
                "wiring": In(struct(plan.sizes.wiring)),
                "reads": Out(read_port(ram)).array(sources.length),
                "write": In(write_port(ram)),
                "sources": Out(sources),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        written = delayed(m, self.write.data, 2, "written")
        readings = [*self.wiring.synapses, *self.wiring.gates]
        for index, (reading, port) in enumerate(zip(readings, self.reads, strict=True)):
            m.d.comb += port.addr.eq(reading.source)
            row = registered(m, port.data, f"stored_{index}")
            if self.sizes.feedback:
                collides = self.write.en & (self.write.addr == reading.source)
                row = Mux(delayed(m, collides, 2, f"collided_{index}"), written, row)
            lane = delayed(m, reading.lane, 2, f"lane_{index}")
            m.d.comb += self.sources[index].eq(select(history_row(self.sizes)(row), lane))
        return m
