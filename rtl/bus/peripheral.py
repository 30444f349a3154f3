"""A core with backpressure and registers: what a bus wrapper and the board link both drive."""

from typing import Any

from amaranth import (
    Cat,
    ClockDomain,
    ClockSignal,
    Const,
    DomainRenamer,
    Module,
    Mux,
    ResetSignal,
    Signal,
    Value,
)
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from neurochip.chip_spec import registers
from neurochip.chip_spec.registers import CORE_REGISTERS, Register
from neurochip.rtl.bus.lossless import Lossless
from neurochip.rtl.cores import CoreChain
from neurochip.rtl.lib.layouts import struct
from neurochip.rtl.lib.logic import incremented, reaches, registered
from neurochip.rtl.lib.table import looked_up

REQUEST = data.StructLayout({"index": registers.INDEX_BITS, "write": 1, "data": 32})
RESPONSE = data.StructLayout({"data": 32, "error": 1})
_INDICES = 1 << registers.INDEX_BITS


def register_index(address: Value, write: Value, byte_lanes: Value) -> Value:
    """A write of less than 32 bits goes to a register that refuses all writes."""
    return Mux(write & ~byte_lanes.all(), registers.ID.index, address)


def marked(layout: data.StructLayout) -> data.StructLayout:
    """A word, and a mark that passes from an input word to the last word of its result."""
    return data.StructLayout({"word": layout, "mark": 1})


class Peripheral(wiring.Component):
    """Lossless streams of `marked` words, and the registers, around a core with a state port.

    A `request` is taken in the clock of its `response`, which must be accepted at once. Writes,
    and reads of the state, first stop the input and wait for the core to rest, so they fall
    between two words. The queue has room for all that is in flight, so a stalled `o` cannot
    hold that up. A register that cannot be read or written as asked gives `error`.

    If `guarded`, so does an index out of range, and the state is followed by an image's stamp.
    A board does without, as its host checks both.
    """

    i: stream.Interface
    o: stream.Interface
    request: stream.Interface
    response: stream.Interface
    status: data.View

    def __init__(self, core: CoreChain, *, credits: int, guarded: bool = False) -> None:
        self.core, self._guarded = core, guarded
        self.lossless = Lossless(
            struct(core.plan.word),
            struct(core.plan.result),
            credits=credits,
            packet_words=core.plan.packet_words,
        )
        self._constants = registers.constants(core.plan)
        self._stamp = registers.stamp_of(core.plan) if guarded else []
        self._words = core.plan.state_map.size + len(self._stamp)
        self._constants[registers.STATE_WORDS.name] = self._words
        self._control: Any = Signal(
            struct(registers.CONTROL.layout), init={"learn": 1}, name="control"
        )
        self._tag = Signal(32, init=self._constants["SPEC_HASH"], reset_less=True, name="tag")
        self._index = Signal(range(self._words + 1), name="word_index")
        self._stop = Signal(init=1, name="stop")
        self._admitted = Signal(name="admitted")
        self._core_reset = Signal(name="core_reset", reset_less=True)
        super().__init__(
            {
                "i": In(stream.Signature(marked(struct(core.plan.word)))),
                "o": Out(stream.Signature(marked(struct(core.plan.result)))),
                "request": In(stream.Signature(REQUEST)),
                "response": Out(stream.Signature(RESPONSE)),
                "status": Out(struct(registers.STATUS.layout)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # A domain rather than `ResetInserter`, which a core's own uses of its reset would miss.
        m.domains.core = ClockDomain()
        m.d.comb += ClockSignal("core").eq(ClockSignal())
        m.d.comb += ResetSignal("core").eq(ResetSignal() | self._core_reset)
        m.submodules.core = DomainRenamer("core")(self.core)
        m.submodules.lossless = self.lossless
        self._streams(m)
        chosen = {
            register.name: registered(m, self._is(register), f"to_{register.name.lower()}")
            for register in CORE_REGISTERS
            if register.name not in self._constants
        }
        outside = self._outside(m, chosen)
        self._sequence(m, chosen, outside)
        self._answer(m, chosen, outside)
        return m

    def _streams(self, m: Module) -> None:
        core, lossless = self.core, self.lossless
        wiring.connect(m, lossless.to_core, core.i)
        wiring.connect(m, core.o, lossless.from_core)

        # A word that the core has been offered is never withdrawn.
        admitted, word = self._admitted, self.i.payload.word
        m.d.sync += admitted.eq(core.i.valid & ~core.i.ready | ~self._stop)
        m.d.comb += [
            lossless.i.payload.eq(word),
            lossless.i.payload.learn.eq(word.learn & self._control.learn),
            lossless.i.valid.eq(self.i.valid & admitted),
            self.i.ready.eq(lossless.i.ready & admitted),
        ]

        marks = Signal(lossless.credits, reset_less=True)  # Newest first.
        with m.If(self.i.valid & self.i.ready):
            m.d.sync += marks.eq(Cat(self.i.payload.mark, marks))
        m.d.comb += [
            self.o.payload.word.eq(lossless.o.payload),
            self.o.payload.mark.eq(lossless.ends & (marks << 1).bit_select(lossless.owed, 1)),
            self.o.valid.eq(lossless.o.valid),
            lossless.o.ready.eq(self.o.ready),
            self.status.idle.eq(core.idle),
            self.status.owing.eq(lossless.owed.any()),
        ]

    def _sequence(self, m: Module, chosen: dict[str, Value], outside: Value) -> None:
        request, port = self.request.payload, self.core.state
        of_state = chosen[registers.STATE_DATA.name]
        m.d.comb += [
            port.write.eq(request.write),
            port.address.eq(self._index),
            port.w_data.eq(request.data),
            self.request.ready.eq(self.response.valid),
        ]
        m.d.sync += [port.start.eq(0), self.core.forget.eq(0)]
        # A reset cannot stop a ring, so it lasts until the ring is back in its place.
        m.d.sync += self._core_reset.eq(port.busy & ResetSignal("core"))
        resting = self._stop & ~self._admitted & self.core.idle & ~port.busy
        rested = registered(m, resting, "rested")
        with m.FSM():
            with m.State("wait"):
                m.d.sync += self._stop.eq(self._control.pause | port.busy)
                with m.If(self.request.valid):
                    m.next = "decode"
            with m.State("decode"):
                m.next = "answer"
                with m.If((request.write | of_state) & ~outside):
                    m.d.sync += self._stop.eq(1)
                    m.next = "drain"
            with m.State("drain"), m.If(rested):
                m.d.sync += port.start.eq(of_state)
                m.next = "act"
            with m.State("act"):
                with m.If(~of_state):
                    self._write(m, chosen)
                    m.next = "answer"
                with m.Elif(port.done):
                    m.d.sync += self._index.eq(incremented(self._index))
                    m.next = "answer"
            with m.State("answer"):
                m.d.comb += self.response.valid.eq(1)
                m.next = "wait"

    def _outside(self, m: Module, chosen: dict[str, Value]) -> Value:
        """Whether the request of a clock ago is for an index out of range."""
        if not self._guarded:
            return Const(0)
        request = self.request.payload
        too_high = registered(m, request.write & reaches(request.data, self._words), "too_high")
        run_out = registered(m, self._past(self._words), "run_out")
        return (
            chosen[registers.STATE_INDEX.name] & too_high
            | chosen[registers.STATE_DATA.name] & run_out
        )

    def _write(self, m: Module, chosen: dict[str, Value]) -> None:
        for register, target in (
            (registers.TAG, self._tag),
            (registers.CONTROL, self._control),
            (registers.RESET, self._core_reset),
            (registers.FORGET, self.core.forget),
            (registers.STATE_INDEX, self._index),
        ):
            with m.If(chosen[register.name]):
                m.d.sync += target.eq(self.request.payload.data)

    def _answer(self, m: Module, chosen: dict[str, Value], outside: Value) -> None:
        """The response to a request that has stood for two clocks."""
        request, of_state = self.request.payload, self._is(registers.STATE_DATA)
        constants, refuses_reads, refuses_writes = ([n] * _INDICES for n in (0, 1, 1))
        for register in CORE_REGISTERS:
            constants[register.index] = self._constants.get(register.name, 0)
            refuses_reads[register.index] = int("r" not in register.access)
            refuses_writes[register.index] = int("w" not in register.access)

        found = registered(m, looked_up(constants, request.index), "constant")
        for register, value in (
            (registers.TAG, self._tag),
            (registers.CONTROL, self._control),
            (registers.STATUS, self.status),
            (registers.STATE_INDEX, self._index),
            (registers.STATE_DATA, self.core.state.r_data),  # 0 where no store is.
        ):
            found |= Mux(chosen[register.name], value, 0)
        if self._stamp:
            at_stamp = registered(
                m, of_state & self._past(self.core.plan.state_map.size), "at_stamp"
            )
            found |= Mux(at_stamp, looked_up(self._stamp, self._index[0]), 0)
        refused = [looked_up(table, request.index) for table in (refuses_writes, refuses_reads)]
        m.d.comb += [
            self.response.payload.data.eq(registered(m, found, "answer")),
            self.response.payload.error.eq(
                registered(m, outside | Mux(request.write, *refused), "refused")
            ),
        ]

    def _past(self, words: int) -> Value:
        """Whether the index has reached `words`, which it passes by too little to carry."""
        return ~(~self._index & words).any()

    def _is(self, register: Register) -> Value:
        return self.request.payload.index == register.index
