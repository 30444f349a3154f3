"""Backpressure for a core that has none."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import data, memory, stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.rtl.lib.logic import nudged


class Queue(wiring.Component):
    """Up to `words` words: one at `o`, and the others in a RAM. It must never be given more.

    Amaranth's FIFO would serve, but a proof by induction has to see the pointers and the rows.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, width: int, words: int) -> None:
        takes, gives = stream.Signature(width, always_ready=True), stream.Signature(width)
        super().__init__({"i": In(takes), "o": Out(gives)})
        self.depth = max(2, words - 1)  # The second word may come before the first has moved on.
        self.head = Signal(range(self.depth))
        self.tail = Signal(range(self.depth))
        self.level = Signal(range(self.depth + 1))
        self.rows: Any = None
        """What a proof puts in the place of the RAM."""

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.rows = rows = self.rows or memory.Memory(
            shape=len(self.i.payload), depth=self.depth, init=[]
        )
        write, read = rows.write_port(), rows.read_port()
        vacant = ~self.o.valid | self.o.ready
        m.d.comb += [write.en.eq(self.i.valid), write.data.eq(self.i.payload)]
        m.d.comb += [read.en.eq(vacant & self.level.any()), self.o.payload.eq(read.data)]
        for port, pointer in (write, self.tail), (read, self.head):
            m.d.comb += port.addr.eq(pointer)
            with m.If(port.en):
                m.d.sync += pointer.eq(Mux(pointer == self.depth - 1, 0, pointer + 1))
        with m.If(write.en != read.en):
            m.d.sync += self.level.eq(self.level + Mux(write.en, 1, -1))
        with m.If(vacant):
            m.d.sync += self.o.valid.eq(read.en)
        return m


class Lossless(wiring.Component):
    """Lets a word into the core only when the queue has room set aside for its whole result.

    Each word taken at `i` uses one of `credits`, which comes back when the last word of its result
    leaves at `o`. The queue holds `credits` results of `packet_words` words, so it cannot
    overflow however long `o` stalls, and the core itself never has to stop. Where `packet_words`
    is over 1, `o_layout` has a `last` field.

    `owed` counts the credits in use, and `ends` says that the word at `o` completes a result.
    """

    i: stream.Interface
    o: stream.Interface
    to_core: stream.Interface
    from_core: stream.Interface
    owed: Signal
    ends: Signal

    def __init__(
        self,
        i_layout: data.StructLayout,
        o_layout: data.StructLayout,
        *,
        credits: int,
        packet_words: int = 1,
    ) -> None:
        self.credits, self.packet_words = credits, packet_words
        self.queue = Queue(o_layout.size, credits * packet_words)
        self.has_credit = Signal(init=1)
        super().__init__(
            {
                "i": In(stream.Signature(i_layout)),
                "o": Out(stream.Signature(o_layout)),
                "to_core": Out(stream.Signature(i_layout)),
                "from_core": In(stream.Signature(o_layout, always_ready=True)),
                "owed": Out(range(credits + 1)),
                "ends": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = self.queue
        has_credit = self.has_credit
        m.d.comb += [
            self.to_core.payload.eq(self.i.payload),
            self.to_core.valid.eq(self.i.valid & has_credit),
            self.i.ready.eq(self.to_core.ready & has_credit),
            queue.i.payload.eq(self.from_core.payload),
            queue.i.valid.eq(self.from_core.valid),
            self.o.payload.eq(queue.o.payload),
            self.o.valid.eq(queue.o.valid),
            queue.o.ready.eq(self.o.ready),
            self.ends.eq(self.o.payload.last if self.packet_words > 1 else 1),
        ]
        taken = self.i.valid & self.i.ready
        repaid = self.o.valid & self.o.ready & self.ends
        m.d.sync += self.owed.eq(nudged(self.owed, taken, repaid))
        m.d.sync += has_credit.eq(repaid | has_credit & ~(taken & (self.owed == self.credits - 1)))
        return m
