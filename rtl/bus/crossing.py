"""A peripheral on a clock of its own.

The bundle's constraints are made from `PATHS`.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    DomainRenamer,
    Module,
    Mux,
    ResetSignal,
    Signal,
    Value,
)
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec.bus import STREAM_DEPTH
from neurochip.chip_spec.words import levels
from neurochip.rtl.bus.peripheral import Peripheral
from neurochip.rtl.lib.attributes import KEPT, SYNCHRONISING
from neurochip.rtl.lib.logic import registered
from neurochip.rtl.lib.synchroniser import Synchroniser
from neurochip.rtl.lib.waking import Waking

STREAMS = {"i": In, "o": Out, "request": In, "response": Out}
"""What crosses, each through an instance NAME_fifo. `In` is towards the core's clock."""

_ASKING_STAGES = 4  # Two more than a pointer's, so that a cleared pointer arrives first.
_FAR_CLOCKS = _ASKING_STAGES + 4


class CrossingPath(NamedTuple):
    """From a register or RAM to a register of the other clock, each by the end of its path."""

    kind: str
    """One of "pointer", "flag", "ram" and "reset"."""
    source: tuple[str, ...]
    sink: tuple[str, ...]
    note: str


def _fifo_paths(fifo: str) -> Iterator[CrossingPath]:
    for end in "tail", "head":
        source, sink = (fifo, f"cdc_{end}_gray"), (fifo, f"{end}_sync", "cdc_stage0")
        yield CrossingPath("pointer", source, sink, f"The {end} pointer of {fifo}.")
    note = f"The rows of {fifo}. In block RAM there is no such path."
    yield CrossingPath("ram", (fifo, "cdc_rows"), (fifo, "cdc_rows_read"), note)


PATHS = [
    *(path for name in STREAMS for path in _fifo_paths(f"{name}_fifo")),
    *(
        CrossingPath(kind, ("resets", source), ("resets", *sink), note)
        for kind, source, sink, note in (
            ("reset", "cdc_pulse", ["cdc_counted"], "The reset, which is caught asynchronously."),
            ("flag", "cdc_asked", ["ask", "cdc_stage0"], "The request for the core's reset."),
            ("flag", "cdc_counted", ["confirm", "cdc_stage0"], "The answer to that request."),
        )
    ),
]
"""Every path between the two clocks."""


class Crossing(wiring.Component):
    """Carries the peripheral's four streams, and the reset, to the core's own clock and back."""

    i: stream.Interface
    o: stream.Interface
    request: stream.Interface
    response: stream.Interface

    def __init__(self, peripheral: Peripheral, clock: Value) -> None:
        self._peripheral, self._clock = peripheral, clock
        super().__init__({name: peripheral.signature.members[name] for name in STREAMS})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.domains.near = ClockDomain()
        m.domains.far = ClockDomain()
        m.d.comb += [ClockSignal("near").eq(ClockSignal()), ClockSignal("far").eq(self._clock)]
        m.submodules.far = DomainRenamer("far")(self._peripheral)
        m.submodules.resets = resets = ResetCrossing()
        m.d.comb += [ResetSignal("near").eq(resets.clearing), ResetSignal("far").eq(resets.far)]

        for name, flow in STREAMS.items():
            outer, inner = getattr(self, name), getattr(self._peripheral, name)
            sides = [(outer, "near", resets.live), (inner, "far", ~resets.far)]
            (source, write, writing), (sink, read, reading) = sides if flow == In else sides[::-1]
            fifo = GrayFifo(
                len(Value.cast(outer.payload)), STREAM_DEPTH if name in ("i", "o") else 2
            )
            m.submodules[f"{name}_fifo"] = DomainRenamer({"write": write, "read": read})(fifo)
            m.d.comb += [
                fifo.i.payload.eq(source.payload),
                fifo.i.valid.eq(source.valid & writing),
                source.ready.eq(fifo.i.ready & writing),
                sink.payload.eq(fifo.o.payload),
                sink.valid.eq(fifo.o.valid & reading),
                fifo.o.ready.eq(sink.ready & reading),
            ]
        return m


class ResetCrossing(wiring.Component):
    """Turns one clock of reset into a reset of both sides, at any ratio and from any state.

    The streams are shut (not `live`) at once. The `far` side is then reset, and stays so until
    the near side has been `clearing` its pointers, so neither acts on a pointer's jump to 0.
    The far clocks are counted by flip-flops that the reset sets asynchronously: the answer to a
    handshake could be left over from power-up. Power-up itself is a reset, which lasts until the
    RAM of the queues works.
    """

    live: Signal
    clearing: Signal
    far: Signal

    def __init__(self) -> None:
        super().__init__(dict.fromkeys(["live", "clearing", "far"], Out(1)))

    def elaborate(self, platform: object) -> Module:
        m, reset = Module(), ResetSignal()
        m.domains.caught = ClockDomain(async_reset=True, local=True)
        m.d.comb += ClockSignal("caught").eq(ClockSignal("far"))
        recent = Signal(6, reset_less=True)  # Until `confirm` has heard of this reset.
        # As the reset ends, so that a simulator too sees an edge whatever the register held.
        pulse = registered(m, recent[1] & ~recent[0], "cdc_pulse", attrs=KEPT)
        m.d.comb += ResetSignal("caught").eq(pulse)
        counted = Signal(_FAR_CLOCKS, init=-1, name="cdc_counted", attrs=SYNCHRONISING)
        m.d.caught += counted.eq(counted << 1)
        m.submodules.confirm = confirm = Synchroniser(init=1)
        m.d.comb += confirm.i.eq(counted[-1])

        asked = Signal(init=1, reset_less=True, name="cdc_asked", attrs=KEPT)
        m.submodules.waking = waking = Waking()
        waiting = reset | recent[-1] | confirm.o | ~waking.awake
        m.d.sync += recent.eq(Mux(reset, -1, recent << 1))
        m.d.sync += [self.clearing.eq(asked & ~waiting), asked.eq(waiting | asked & ~self.clearing)]
        m.d.comb += self.live.eq(~(reset | asked | self.clearing))

        ask = Synchroniser(stages=_ASKING_STAGES)
        m.submodules.ask = DomainRenamer("far")(ask)
        m.d.comb += [ask.i.eq(asked), self.far.eq(ask.o)]
        return m


class GrayFifo(wiring.Component):
    """A queue between two clocks. Only its Gray-coded pointers and its RAM cross.

    `i` is in the domain `write`, and `o` in `read`. `depth` is a power of two. Amaranth's own has
    synchronisers that only its platforms mark, and a reset that needs power-up values.
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, width: int, depth: int) -> None:
        super().__init__({"i": In(stream.Signature(width)), "o": Out(stream.Signature(width))})
        self._depth = depth

    def elaborate(self, platform: object) -> Module:
        m = Module()
        rows: Any = memory.Memory(shape=len(self.i.payload), depth=self._depth, init=[])
        m.submodules.cdc_rows = rows
        write, read = rows.write_port(domain="write"), rows.read_port(domain="read")
        taken = self.o.valid & self.o.ready
        tail, _, tail_gray, tail_seen = self._pointer(m, "tail", write.en, "write", "read")
        _, next_head, head_gray, head_seen = self._pointer(m, "head", taken, "read", "write")
        m.d.comb += [
            self.i.ready.eq(tail_gray != Cat(head_seen[:-2], ~head_seen[-2:])),
            write.en.eq(self.i.valid & self.i.ready),
            write.addr.eq(tail),
            write.data.eq(self.i.payload),
            self.o.valid.eq(head_gray != tail_seen),
            read.addr.eq(next_head),
            self.o.payload.eq(read.data),
        ]
        return m

    def _pointer(self, m: Module, name: str, step: Value, own: str, other: str) -> list[Signal]:
        """A count of words, its next value, its Gray code, and that as the `other` side sees it."""
        bits = levels(self._depth) + 1
        count, following = Signal(bits, name=name), Signal(bits, name=f"next_{name}")
        gray = Signal(bits, name=f"cdc_{name}_gray", attrs=KEPT)
        m.d.comb += following.eq(count + step)
        m.d[own] += [count.eq(following), gray.eq(following ^ following[1:])]
        seen = Synchroniser(bits)
        m.submodules[f"{name}_sync"] = DomainRenamer(other)(seen)
        m.d.comb += seen.i.eq(gray)
        return [count, following, gray, seen.o]
