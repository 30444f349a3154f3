"""How the spikes of several lanes become a packet of one address a clock."""

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.network.folded import FoldedPlan
from neurochip.rtl.core import results
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.storage import Ram


class Packer(wiring.Component):
    """Takes the `spikes` of every slot of neurons, in a run of clocks with `valid` high.

    They go to a RAM, and are read back from the next clock on: a slot a clock, and a clock more for
    each spike after a slot's first. The reader never overtakes, so the sweep never has to wait.

    `finished` is high in the clock before the packet's last word. No word is given unless
    `ticking`. Reset drops the packet.
    """

    valid: Signal
    spikes: Signal
    ticking: Signal
    finished: Signal
    o: stream.Interface

    def __init__(self, plan: FoldedPlan) -> None:
        assert plan.spikes
        ports = {"valid": In(1), "spikes": In(plan.spikes.width), "ticking": In(1)}
        super().__init__(ports | {"finished": Out(1), "o": Out(results(plan))})
        self.ram = Ram(plan.spikes)
        self.holds = Signal(4)
        """Whether each has a slot: the RAM's address, its output, a register, and `pending`."""
        self.pending = Signal.like(self.spikes, name="pending")
        """The spikes of a slot that have yet to leave."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = self.ram
        holds, pending, answer = self.holds, self.pending, self.o.payload
        written, read = (
            Signal.like(ram.read.addr, name=name, reset_less=True) for name in ("written", "read")
        )
        m.d.sync += written.eq(Mux(self.valid, written + 1, 0))
        m.d.comb += [ram.write.addr.eq(written), ram.write.data.eq(self.spikes)]
        m.d.comb += [ram.write.en.eq(self.valid), ram.read.addr.eq(read)]

        # The reader moves on as one, once no spike stands behind the one that is leaving.
        behind = Cat(0, *(pending[k] & pending[:k].any() for k in range(1, len(pending))))
        moves = ~behind.any()
        starts = self.valid & ~registered(m, self.valid, "was_valid", reset=True)
        more = holds[0] & (read != ram.plan.depth - 1)
        upcoming = Signal.like(pending, reset_less=True)
        first = Signal.like(answer.address, reset_less=True)  # The neuron of `pending[0]`.
        m.d.comb += ram.read.en.eq(moves)
        with m.If(moves):
            m.d.sync += [
                holds.eq(Cat(starts | more, holds)),
                read.eq(Mux(more, read + 1, 0)),
                upcoming.eq(ram.read.data),
                pending.eq(Mux(holds[2], upcoming, 0)),
                first.eq(Mux(holds[2] & holds[3], first + len(pending), 0)),
            ]
        with m.Else():
            m.d.sync += pending.eq(behind)

        lowest: Value = Const(0)
        for lane in reversed(range(len(pending))):
            lowest = Mux(pending[lane], lane, lowest)
        m.d.sync += [
            self.finished.eq(moves & holds[3] & ~holds[2]),
            self.o.valid.eq((pending.any() | self.finished) & self.ticking),
            answer.address.eq(first + lowest),
            answer.last.eq(self.finished),
        ]
        return m
